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
        reviews is the bundled study, with its data. The others read SST-2 from the hub: sst2 is a
        first study, experiment a whole experiment in parts, and politeness a large study that
        comes with its predictions.
    """
    from shotstats.commands.init import init

    show(init(folder, example=example), json=json)
