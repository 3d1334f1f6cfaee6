"""A figure of the report as files."""

import io
import logging
import re
import warnings
from collections.abc import Sequence

from matplotlib import style
from matplotlib.figure import Figure
from matplotlib.patheffects import Normal
from matplotlib.text import Text

from shotstats.reports.document.blocks import Plot
from shotstats.reports.figures.style import WIDTH, styled

_LOG = logging.getLogger(__name__)
_EAST_ASIAN = re.compile("[\u2e80-\ud7ff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff]")

# With no date in them, the same figure is the same bytes.
_METADATA: dict[str, dict[str, None]] = {
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
    "png": {},
}


def figure_files(plot: Plot, *, kinds: Sequence[str] = ("svg", "pdf")) -> dict[str, bytes]:
    """Draw ``plot`` at its final size; return its bytes by file extension."""
    with style.context("default"), warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", message="Glyph .* missing")
        files = _save(plot, kinds)
    if any(str(warning.message).startswith("Glyph") for warning in caught):
        _LOG.warning(
            "The figure %r shows boxes for characters that no installed font has. Install "
            "the Noto font for their script. The text and tables are not affected.",
            plot.name,
        )
    return files


@styled
def _save(plot: Plot, kinds: Sequence[str]) -> dict[str, bytes]:
    figure = Figure(figsize=(WIDTH, plot.height), layout="constrained")
    panels = figure.subplots(1, len(plot.panels), sharey=True, squeeze=False)[0]
    for draw, ax in zip(plot.panels, panels, strict=True):
        draw(ax)
        ax.label_outer()
    titles = {ax.get_xlabel() for ax in panels}
    if len(panels) > 1 and len(titles) == 1:
        figure.supxlabel(titles.pop(), fontsize="medium")
        for ax in panels:
            ax.set_xlabel("")
    # Fonts for these scripts are mostly OpenType, which Matplotlib embeds as if it were TrueType.
    for text in figure.findobj(Text):
        if _EAST_ASIAN.search(text.get_text()):
            text.set_path_effects([Normal()])  # which draws outlines
    files = {}
    for extension in kinds:
        buffer = io.BytesIO()
        figure.savefig(buffer, format=extension, metadata=_METADATA[extension], dpi=300)
        figure.set_layout_engine("none")
        files[extension] = buffer.getvalue()
    return files
