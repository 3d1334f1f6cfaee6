"""The manifest: what was run, with what, how it was checked and how long it took."""

import platform
from contextlib import suppress
from importlib import metadata

from pydantic import BaseModel

from shotstats.study.schema import Study

FORMAT_VERSION = 2

_PACKAGES = ("shotstats", "torch", "transformers", "tokenizers", "numpy", "scipy", "pandas")


class SelfCheck(BaseModel):
    """The fast path against a plain forward pass. If it failed, the plain path was used.

    ``difference`` is the largest in log-probability, in float32, and ``rounding`` the largest a
    token in a lower precision. ``problem`` says why the check failed.
    """

    passed: bool
    n_items: int
    tolerance: float
    difference: float | None = None
    rounding: float | None = None
    problem: str | None = None


class PromptCost(BaseModel):
    """A wording's mean tokens once a prompt, calibration included, and once an item."""

    shots: int
    wording: str
    prefix_tokens: float
    item_tokens: float


class ModelRecord(BaseModel):
    """One model of the study.

    Attributes
    ----------
    revision
        The hub commit; ``None`` for a folder.
    fingerprint
        A hash of what decides its results: a local model's weights, configuration and tokenizer.
    replies
        Whether it is a hosted model, whose labels are read from its replies.
    label_tokens
        The token ids scored for each label text.
    label_mass
        By wording, the mean share of the next-token probability that the labels hold.
    outlines
        Each way in which a chat was put to the model, by a wording, with none of the data's text.
    prompt
        One whole prompt of the baseline, as the model got it.
    revised
        The uses of the model whose scores have other keys than in the first release, which
        computed them wrongly. ``None`` in that release's own manifests.
    """

    revision: str | None
    fingerprint: str
    precision: str
    replies: bool = False
    label_tokens: dict[str, list[int]]
    costs: list[PromptCost]
    self_check: SelfCheck | None = None
    label_mass: dict[str, float] = {}
    outlines: dict[str, str] = {}
    prompt: str = ""
    revised: list[str] | None = None


class Timing(BaseModel):
    """One spell of scoring, without loading. ``tokens`` counts a prefix once a batch."""

    started: str
    model: str
    precision: str
    where: str
    seconds: float = 0.0
    tokens: int = 0
    texts: int = 0


class Manifest(BaseModel):
    """``manifest.json``. Models are keyed by their name in the table."""

    format_version: int = FORMAT_VERSION
    study: Study
    plan_key: str
    data_hashes: dict[str, str]
    packages: dict[str, str]
    models: dict[str, ModelRecord]
    timings: list[Timing] = []
    csv: bool = False

    def seconds_per_token(self, model: str) -> float | None:
        """Return the pace of this run's scoring with ``model``, if any was timed."""
        precision = self.models[model].precision
        spells = [t for t in self.timings if (t.model, t.precision) == (model, precision)]
        tokens = sum(spell.tokens for spell in spells)
        return sum(spell.seconds for spell in spells) / tokens if tokens else None


def package_versions() -> dict[str, str]:
    """Return the versions that could change a number."""
    versions = {"python": platform.python_version()}
    for name in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):  # not every back end needs them all
            versions[name] = metadata.version(name)
    return versions
