"""The R script of ``compare --r-script``, and its data beside it."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from shotstats.analysis.contrasts.joint import Joint
from shotstats.analysis.levels import Split
from shotstats.analysis.results import Comparisons
from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError
from shotstats.reports.topics.lme4_script import lme4_script, lme4_table
from shotstats.runs.atomic import write_files


def r_script_path(typed: str | PathLike[str]) -> Path:
    """Refuse a path at which the script, or its data, would replace a file of the user's."""
    path = Path(typed).expanduser()
    if path.suffix.casefold() != ".r":
        raise ShotstatsError(f"--r-script takes a file name that ends in .R, not {path.name!r}.")
    for each in (path, _data_path(path)):
        if each.exists():
            raise ShotstatsError(f"{each} exists. Remove it, or give --r-script another name.")
    return path


def write_r_script(path: Path, table: Split, result: Comparisons, joints: Sequence[Joint]) -> Note:
    """Write the script and its data, both or neither, and return a note that says so."""
    data = _data_path(path)
    script = lme4_script(table, result, joints, table_name=data.name)
    write_files({data: lme4_table(table).to_csv(index=False).encode(), path: script.encode()})
    return Note(
        "r_script_written",
        "Wrote {script}, to be run with Rscript, and its data, {data}.",
        script=path,
        data=data.name,
    )


def _data_path(script: Path) -> Path:
    return script.with_name(f"{script.name}.csv")
