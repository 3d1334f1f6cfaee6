"""What a report is made of.

Every string here is plain text, never markup, so a wording's name goes in as it is.
`shotstats.reports.document.markdown` escapes all of it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Paragraph:
    """Running text, after an optional ``lead`` in bold."""

    text: str
    lead: str = ""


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


@dataclass(frozen=True, kw_only=True)
class Tabular:
    """A numbered table, also saved as ``tables/NAME.csv`` and ``tables/NAME.tex``.

    Attributes
    ----------
    name
        Lower-case letters, digits and hyphens. A name used twice gets a number.
    align
        An ``l`` or an ``r`` for each column. The cells of an ``r`` column never wrap.
    data
        The unrounded numbers, for the CSV file. Without them it holds ``rows``.
    """

    name: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str
    data: pd.DataFrame | None = None


@dataclass(frozen=True, kw_only=True)
class Plot:
    """A numbered figure, also saved as ``figures/NAME.svg`` and ``figures/NAME.pdf``.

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


Block = Paragraph | Aside | Caveat | Bullets | Verbatim | Tabular | Plot | Section
