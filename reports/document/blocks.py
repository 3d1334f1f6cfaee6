"""What a result is told in, for the terminal and the report alike.

Every string here is plain text, never markup, so a wording's name goes in as it is.
Each form (`terminal`, `markdown`, `exports`) escapes all of it.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


@dataclass(init=False)
class Paragraph:
    """Sentences, after an optional ``lead`` in bold. A terminal gives each a line.

    Empty sentences are left out, and so is a paragraph that has no others.
    """

    sentences: tuple[str, ...]
    lead: str

    def __init__(self, *sentences: str, lead: str = "") -> None:
        self.sentences, self.lead = tuple(filter(None, sentences)), lead

    @property
    def text(self) -> str:
        """The sentences as running text."""
        return " ".join(self.sentences)


@dataclass(frozen=True)
class Aside:
    """A line in small type, such as the scope of a study."""

    text: str


@dataclass(frozen=True)
class Caveat:
    """Something that could change the reader's decision, set off from the text."""

    text: str


@dataclass(frozen=True)
class Bullets:
    """A list."""

    items: Sequence[str]


@dataclass(frozen=True)
class Verbatim:
    """Text whose line breaks and spaces matter, such as a prompt, under an optional title."""

    text: str
    title: str = ""


@dataclass(frozen=True)
class Tabular:
    """A table. A report numbers it, and saves it as ``tables/NAME.csv`` and ``tables/NAME.tex``.

    Attributes
    ----------
    align
        An ``l`` or an ``r`` for each column. The cells of an ``r`` column never wrap.
    name
        Lower-case letters, digits and hyphens. A name used twice gets a number.
    data
        The unrounded numbers, for the CSV file. Without them it holds ``rows``.
    details
        How many of the last columns hold long text, which a page sets under the rest of its row.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str
    _: KW_ONLY
    name: str = "table"
    caption: str = ""
    data: "pd.DataFrame | None" = None
    details: int = 0

    @classmethod
    def from_columns(cls, columns: Iterable["TextColumn"]) -> "Tabular":
        """Make a table of columns."""
        header, align, cells = zip(*columns, strict=True)
        return cls(list(header), [list(row) for row in zip(*cells, strict=True)], "".join(align))


#: A heading, an ``l`` or an ``r``, and the cells.
TextColumn = tuple[str, str, Sequence[str]]


@dataclass(frozen=True, kw_only=True)
class Filterable:
    """The start of a long table, of which a browser shows more, with controls to filter it.

    Attributes
    ----------
    note
        Where the rest is.
    rows, rows_note
        What the browser has in place of the table's rows and of ``note``.
    choices
        The places of the columns that get a menu of their values.
    """

    table: Tabular
    note: str
    rows: Sequence[Sequence[str]]
    rows_note: str
    choices: Sequence[int]


@dataclass(frozen=True, kw_only=True)
class Plot:
    """A numbered figure, also saved as ``figures/NAME.svg`` and ``figures/NAME.pdf``.

    A terminal leaves it out.

    Attributes
    ----------
    caption
        The answer to the figure's question, the sample size and what the marks mean.
    alt
        What the figure shows, for a reader who cannot see it.
    panels
        For each panel, from the left, a function that draws on the axes that it is given.
        The panels share the vertical axis.
    height
        In inches. The width is the page's.
    """

    name: str
    caption: str
    alt: str
    panels: Sequence[Callable[["Axes"], object]]
    height: float = 2.8


@dataclass(frozen=True)
class Section:
    """A heading and what stands under it. The outermost section is the report.

    A section with no blocks is left out.
    """

    title: str
    blocks: Sequence["Block"]


Block = Paragraph | Aside | Caveat | Bullets | Verbatim | Tabular | Filterable | Plot | Section
