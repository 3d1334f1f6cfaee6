"""``init``: a commented study to edit."""

from os import PathLike
from pathlib import Path

import pandas as pd

from shotstats.commands.output import Output
from shotstats.errors import ShotstatsError, listing, suggestion
from shotstats.reports.run_text import command_line
from shotstats.study.file import EXAMPLES, STUDY_FILE


def init(folder: str | PathLike[str] = ".", *, example: str = "reviews") -> Output[Path]:
    """Write a study, with any data of its own, into ``folder``. Nothing is overwritten.

    Parameters
    ----------
    example
        ``"reviews"``, the bundled study, or ``"sst2"``, which reads SST-2 from the hub.
    """
    folder = Path(folder)
    examples = sorted(path.parent.name for path in EXAMPLES.glob(f"*/{STUDY_FILE}"))
    if example.casefold() not in examples:
        raise ShotstatsError(f"There is no example {example!r}. {suggestion(example, examples)}")
    copies = {
        folder / path.name: path for path in sorted((EXAMPLES / example.casefold()).iterdir())
    }
    if taken := [path.name for path in copies if path.exists()]:
        raise ShotstatsError(f"{folder} already has {listing(taken)}. Choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for copy, original in copies.items():
        copy.write_bytes(original.read_bytes())
    study = folder / STUDY_FILE
    command = command_line("run", study, "-o", folder / "run")
    return Output(
        result=study,
        text=f"Wrote {', '.join(map(str, copies))}\nEdit the study, then: {command}",
        key="files",
        rows=pd.DataFrame({"path": list(map(str, copies))}),
    )
