"""``init``: a commented study to edit."""

from os import PathLike
from pathlib import Path

import pandas as pd

from shotstats.commands.declaration import command
from shotstats.commands.output import Output
from shotstats.errors import ShotstatsError, listing, suggestion
from shotstats.reports.topics.run_text import command_line
from shotstats.runs.atomic import write_files
from shotstats.runs.folder import PREDICTIONS
from shotstats.study.file import EXAMPLES, STUDY_FILE


@command
def init(folder: str | PathLike[str] = ".", *, example: str = "reviews") -> Output[Path]:
    """Write an example's studies, and any data of theirs, into ``folder``. Nothing is overwritten.

    Parameters
    ----------
    folder
        Where to write it.
    example
        ``"reviews"`` is the bundled study. The others read SST-2 from the hub: ``"sst2"`` is a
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
    if taken := [path.name for path in copies if path.exists()]:
        raise ShotstatsError(f"{folder} already has {listing(taken)}. Choose another folder.")
    write_files({copy: original.read_bytes() for copy, original in copies.items()})
    studies = [path for path in copies if path.suffix == ".toml"]
    lines = [f"Wrote {', '.join(map(str, copies))}"]
    if (table := folder / PREDICTIONS) in copies:
        lines += ["Try it with no model:", command_line("compare", table, "--baseline", "plain")]
    lines.append(f"Edit the {'study' if len(studies) == 1 else 'studies'}, then:")
    for study in studies:
        run = folder / "run" if study.name == STUDY_FILE else study.with_suffix("")
        lines.append(command_line("run", study, "-o", run))
    return Output(
        result=studies[0],
        text="\n".join(lines),
        key="files",
        rows=pd.DataFrame({"path": list(map(str, copies))}),
    )
