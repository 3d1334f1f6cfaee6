"""Reading a study file, with its mistakes put in the user's terms."""

import re
import tomllib
from collections.abc import Collection, Mapping
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError

from shotstats.errors import ShotstatsError
from shotstats.readers.files.records import as_text
from shotstats.study.hub import HUB
from shotstats.study.models import OBJECT
from shotstats.study.quoting import refuse_literal_escapes, syntax_remedy
from shotstats.study.schema import Study, Tables

EXAMPLES = Path(__file__).parent / "examples"
STUDY_FILE = "study.toml"
BUNDLED_STUDY = EXAMPLES / "reviews" / STUDY_FILE

# pydantic's message would name each member of these unions.
_EXPECTED = {
    "data.choices": 'name a column of lists, or list two columns or more, such as ["a", "b"]',
    "chat": 'give true, false or "turns"',
    "design.orders": 'give a whole number from 1 up, or "all"',
    "design.sets": "give a whole number from 1 up, or named sets such as { a = [0, 1, 2, 3] }",
    "analysis.margin": 'give a share between 0 and 1, such as 0.02 or "2%" for two points',
}


def load_study(path: str | PathLike[str]) -> Study:
    """Read and validate a study file, or the ``study.toml`` of a folder.

    Paths in the result are absolute, so that it means the same from any folder.
    """
    path = Path(path)
    if path.is_dir():
        path /= STUDY_FILE
    try:
        text = path.read_text(encoding="utf-8-sig")
        content = tomllib.loads(text)
    except FileNotFoundError:
        raise ShotstatsError(
            f"There is no study file {path}. `shotstats init` writes one."
        ) from None
    except UnicodeDecodeError:
        raise ShotstatsError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        remedy = syntax_remedy(text, str(error))
        raise ShotstatsError(f"{path} is not valid TOML: {error}.{remedy}") from None
    refuse_literal_escapes(text, source=str(path))
    return anchored(validate_study(content, source=str(path)), path.resolve().parent)


def study_from(content: Mapping[str, Any]) -> tuple[Study, dict[str, pd.DataFrame]]:
    """Validate a study given as a dict, and return with it the data frames that it holds.

    Each frame is replaced by a name. Paths start at the working folder.
    """
    frames: dict[str, pd.DataFrame] = {}

    def plain(value: Any) -> Any:
        if hasattr(value, "to_pandas"):  # polars, pyarrow or a Hugging Face data set
            value = value.to_pandas()
        if isinstance(value, pd.DataFrame):
            frames[name := f"data frame {len(frames) + 1}"] = value
            return name
        if isinstance(value, Mapping):
            return {as_text(key): plain(inner) for key, inner in value.items()}
        if isinstance(value, list | tuple | range | np.ndarray):
            return list(map(plain, value))
        if isinstance(value, np.generic):
            return value.item()
        return fspath(value) if isinstance(value, PathLike) else value

    return anchored(validate_study(plain(content), source="The study"), Path.cwd(), frames), frames


def validate_study(content: Mapping[str, Any], *, source: str) -> Study:
    """Check the keys of a study; ``source`` names it in messages."""
    try:
        return Study.model_validate(content)
    except ValidationError as error:
        found = error.errors()
        if any(problem["loc"][:1] == ("tasks",) for problem in found):  # which the others repeat
            found = [each for each in found if each["loc"][0] not in Tables.model_fields]
        problems = dict.fromkeys(map(_explain, found))
        raise ShotstatsError("\n".join(f"{source}: {each}" for each in problems)) from None


def model_name(model: str) -> str:
    """Return what a model is called in tables: its hub name, or its folder's name."""
    return Path(model).name if Path(model).is_absolute() else model.removeprefix(OBJECT)


def _explain(problem: Mapping[str, Any]) -> str:
    key = ".".join(part for part in problem["loc"] if isinstance(part, str) and part[:1] != "(")
    message = problem["msg"].removeprefix("Value error, ").rstrip(".")
    for start, expected in _EXPECTED.items():
        if found := re.match(rf"(.*\.)?{start}\b", key):
            return f"{found[0]}: {expected}."
    if problem["type"] == "missing":
        message = "this key is missing; add it"
    elif problem["type"] == "model_type":
        message = f"write this as a table, under the heading [{key}]"
    elif problem["type"] != "value_error":
        message = f"{message[0].lower()}{message[1:]}, but it is {problem['input']!r:.200}"
    return f"{key}: {message}." if key else f"{message}."


def anchored(study: Study, folder: Path, frames: Collection[str] = ()) -> Study:
    """Make a study's paths absolute, given the folder that they start at."""

    def absolute(path: str) -> Path:
        return (folder / Path(path).expanduser()).resolve()

    def data_path(path: str) -> str:
        return path if path in frames or path.startswith(HUB) else str(absolute(path))

    models = [
        str(absolute(name)) if absolute(name).is_dir() or name[0] in "./~" else name
        for name in study.models
    ]
    if len(set(map(model_name, models))) < len(models):
        raise ShotstatsError("Two of the study's model folders have the same name. Rename one.")
    return study.with_files(data_path).model_copy(update={"models": models})
