"""``shotstats init``."""

from shotstats.cli.options import Json
from shotstats.cli.printing import show


def init(folder: str = ".", /, *, example: str = "reviews", json: Json = False) -> None:
    """Write a commented study to edit.

    Parameters
    ----------
    folder
        Where to write it.
    example
        reviews, the bundled study with its data, or sst2, which reads SST-2 from the hub.
    """
    from shotstats.commands.init import init

    show(init(folder, example=example), json=json)
