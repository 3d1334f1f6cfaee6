"""``init``: a commented study to edit."""

from functools import partial
from os import PathLike
from os.path import lexists
from pathlib import Path

import pandas as pd

from shotstats.commands.declaration import command
from shotstats.commands.output import Output
from shotstats.errors import ShotstatsError, listing, suggestion
from shotstats.reports.topics.runs import init_blocks
from shotstats.runs.atomic import write_files
from shotstats.study.file import EXAMPLES


@command
def init(folder: str | PathLike[str] = ".", *, example: str = "reviews") -> Output[Path]:
    """Write an example's studies, and any data of theirs, into ``folder``. Nothing is overwritten.

    Parameters
    ----------
    folder
        Where to write it.
    example
        ``"reviews"`` is the bundled study, ``"choices"`` multiple choice and ``"reasoning"`` direct
        answers against working. The others read SST-2 from the hub: ``"sst2"`` is a
        first study, ``"experiment"`` a whole experiment in parts, and ``"politeness"`` a large
        study that comes with its predictions.
    """
    folder = Path(folder)
    examples = sorted({path.parent.name for path in EXAMPLES.glob("*/*.toml")})
    if example.casefold() not in examples:
        raise ShotstatsError(f"There is no example {example!r}. {suggestion(example, examples)}")
    copies = {
        folder / path.name: path for path in sorted((EXAMPLES / example.casefold()).iterdir())
    }
    if taken := [path.name for path in copies if lexists(path)]:
        raise ShotstatsError(f"{folder} already has {listing(taken)}. Choose another folder.")
    write_files({copy: original.read_bytes() for copy, original in copies.items()})
    return Output(
        result=next(path for path in copies if path.suffix == ".toml"),
        key="files",
        rows=pd.DataFrame({"path": list(map(str, copies))}),
        blocks=partial(init_blocks, list(copies)),
    )
