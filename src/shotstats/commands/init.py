"""``init``: a commented study to edit."""

from collections.abc import Mapping, Sequence
from functools import partial
from os import PathLike
from os.path import lexists
from pathlib import Path

import pandas as pd

from shotstats.commands.declaration import command
from shotstats.commands.options import Names
from shotstats.commands.output import Output
from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError, listing, suggestion
from shotstats.reports.topics.runs import init_blocks
from shotstats.runs.atomic import write_files
from shotstats.study.draft import draft_study
from shotstats.study.file import EXAMPLES, STUDY_FILE


@command
def init(
    folder: str | PathLike[str] = ".",
    *,
    example: str | None = None,
    data: str | PathLike[str] | None = None,
    prompt: str | PathLike[str] | Sequence[str | PathLike[str]] = (),
    model: Names = (),
    column: Mapping[str, str] | None = None,
) -> Output[Path]:
    """Write a study of your data and prompts, or an example, into ``folder``.

    Nothing is overwritten.

    Parameters
    ----------
    folder
        Where to write it.
    example
        ``"reviews"`` is the bundled study, ``"choices"`` multiple choice and ``"reasoning"`` direct
        answers against working. The others read SST-2 from the hub: ``"sst2"`` is a
        first study, ``"experiment"`` a whole experiment in parts, and ``"politeness"`` three
        large studies that come with their predictions.
    data
        A spreadsheet or other table, with each item's text and its right answer.
    prompt
        A text file with a system prompt; one or several. The first is the baseline.
    model
        The model, such as openai:gpt-4o-mini; one or several.
    column
        Which column has the items, their answers or their ids: text=body, label=team, id=ticket.
    """
    folder = Path(folder)
    notes: list[Note] = []
    if data is None and not (prompt or model or column):
        files = _example(folder, example or "reviews")
    elif example is None and data is not None and prompt and model:
        prompts = [prompt] if isinstance(prompt, str | PathLike) else prompt
        models = [model] if isinstance(model, str) else list(model)
        text, notes = draft_study(
            folder, Path(data), list(map(Path, prompts)), models, column or {}
        )
        files = {folder / STUDY_FILE: text.encode()}
    else:
        raise ShotstatsError(
            "A study of your own takes --data, --prompt and --model together, and no --example: "
            "shotstats init --data tickets.xlsx --prompt a.txt --prompt b.txt --model openai:NAME"
        )
    if taken := [path.name for path in files if lexists(path)]:
        raise ShotstatsError(f"{folder} already has {listing(taken)}. Choose another folder.")
    write_files(files)
    return Output(
        result=next(path for path in files if path.suffix == ".toml"),
        key="files",
        rows=pd.DataFrame({"path": list(map(str, files))}),
        blocks=partial(init_blocks, list(files)),
        notes=notes,
    )


def _example(folder: Path, example: str) -> dict[Path, bytes]:
    examples = sorted({path.parent.name for path in EXAMPLES.glob("*/*.toml")})
    if example.casefold() not in examples:
        raise ShotstatsError(f"There is no example {example!r}. {suggestion(example, examples)}")
    originals = sorted((EXAMPLES / example.casefold()).iterdir())
    return {folder / path.name: path.read_bytes() for path in originals}
