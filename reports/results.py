"""Everything that a report says, as result objects."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from shotstats.analysis.diagnostics.diagnosis import Diagnosis
from shotstats.analysis.diagnostics.items import MovedItem
from shotstats.analysis.joint import Joints
from shotstats.analysis.question import Question
from shotstats.analysis.results import Comparison, Comparisons, Summary
from shotstats.analysis.verdict import gain
from shotstats.runs.manifest import Manifest


@dataclass(frozen=True)
class Input:
    """One input of the table, by its name alone. A file has its SHA-256; a run, its manifest."""

    name: str
    kind: str
    n_rows: int
    sha256: str | None = None
    manifest: Manifest | None = None


@dataclass(frozen=True, kw_only=True)
class Results:
    """What the report is written from.

    Attributes
    ----------
    comparisons, joints
        ``None`` for a table with one level.
    across
        By column, such as ``"model"``, how each effect changes between its values.
    moved
        The items that moved most in the leading contrast.
    item_text, prompt
        The text of those items, and one whole prompt. Empty unless the user asked for text.
    notes, caveats
        What the readers and the analyses said of the table.
    """

    summary: Summary
    comparisons: Comparisons | None
    joints: Joints | None
    across: Mapping[str, Comparisons]
    diagnosis: Diagnosis
    moved: Sequence[MovedItem] = ()
    item_text: Mapping[object, str] = field(default_factory=dict)
    prompt: str = ""
    inputs: Sequence[Input] = ()
    notes: Sequence[str] = ()
    caveats: Sequence[str] = ()
    seed: int = 0

    @property
    def question(self) -> Question:
        """What was asked of the table."""
        return self.summary.question

    @property
    def manifests(self) -> list[Manifest]:
        """Those of the inputs that are runs."""
        return [each.manifest for each in self.inputs if each.manifest]


def by_interest(result: Comparisons) -> list[Comparison]:
    """The contrasts, from the one that leads the report: gains, losses, the unresolved, the rest."""
    order = {"better": 0, "worse": int(result.question.better != "unknown"), "inconclusive": 2}
    return sorted(result.comparisons, key=lambda c: (order.get(c.verdict, 3), -abs(c.estimate)))


def best_first(rows: Sequence[Comparison], question: Question) -> list[Comparison]:
    """The contrasts, with the largest gain first within each group."""
    groups = [each.group for each in rows]
    return sorted(
        rows, key=lambda each: (groups.index(each.group), -gain(question) * each.estimate)
    )
