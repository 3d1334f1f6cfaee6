"""Finding a model's files, and hashing those that decide its scores. Needs no torch."""

from dataclasses import dataclass
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import Any

from shotstats.errors import ShotstatsError
from shotstats.study.data import file_hash
from shotstats.study.draws import digest
from shotstats.study.hub import download_or_cached
from shotstats.study.quoting import path_remedy

# The configuration and the tokenizer, in the forms that transformers reads.
_SETTINGS = [
    "*config.json",
    "*token*.json",
    "vocab*",
    "merges.txt",
    "*.model",
    "*.tiktoken",
    "*.jinja",
]
_CODE = ["*.py"]
_WEIGHTS = (["model*.safetensors*"], ["pytorch_model*.bin*"])  # in transformers' order of choice


@dataclass(frozen=True)
class ModelFiles:
    """A model on this machine.

    Attributes
    ----------
    source
        A folder, or a hub name with its commit: what finds the same files elsewhere.
    revision
        The hub commit; ``None`` for a folder.
    """

    source: str
    folder: Path
    revision: str | None
    fingerprint: str


def find_model(source: str, *, trust_remote_code: bool = False) -> ModelFiles:
    """Locate a folder, or download ``name`` or ``name@revision`` from the Hugging Face hub."""
    local = Path(source).is_absolute()
    name, _, revision = source.partition("@")
    others = _SETTINGS + _CODE * trust_remote_code
    for weights in _WEIGHTS:
        folder = Path(source) if local else _download(name, revision or None, others + weights)
        if _matching(folder, weights) and (folder / "config.json").is_file():
            hashes = {path.name: file_hash(path) for path in _matching(folder, others + weights)}
            if local:
                return ModelFiles(source, folder, None, digest(hashes))
            return ModelFiles(f"{name}@{folder.name}", folder, folder.name, digest(hashes))
    raise ShotstatsError(
        f"There is no model at {source}: it needs a config.json and weights (model.safetensors "
        "or pytorch_model.bin), as save_pretrained writes them. Check the study's models."
        + path_remedy(source)
    )


def weight_bytes(folder: Path) -> int:
    """Return the size of the files that transformers would read a model's weights from."""
    sizes = (sum(path.stat().st_size for path in _matching(folder, each)) for each in _WEIGHTS)
    return next(filter(None, sizes), 0)


def _matching(folder: Path, patterns: list[str]) -> list[Path]:
    files = (path for path in sorted(folder.glob("*")) if path.is_file())
    return [path for path in files if any(fnmatch(path.name, each) for each in patterns)]


def _download(name: str, revision: str | None, patterns: list[str]) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils.tqdm import tqdm

    class Bar(tqdm):
        """Appears only if there is something to wait for."""

        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"delay": 2})  # type: ignore[no-untyped-call]

    return download_or_cached(
        partial(
            snapshot_download,
            name,
            revision=revision,
            allow_patterns=patterns,
            ignore_patterns=["*/*"],
            tqdm_class=Bar,
        ),
        failure=f"The model {name!r} is not a folder beside the study, and could not be "
        f"downloaded. Check the name and the connection.{path_remedy(name)}",
    )
