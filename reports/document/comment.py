"""Blocks as Markdown for a pull request, in which users' text stays text."""

import re
from collections.abc import Iterable, Iterator

from shotstats.reports.document.blocks import Block, Bullets, Paragraph, Section, Tabular
from shotstats.reports.document.markdown import escape

# GitHub finds mentions, references, addresses, emoji and commits after it has undone the escapes,
# so each is broken by a space of no width.
_LINKED = re.compile(
    r"[@#](?=\S)|(?:[a-z]-|!)(?=\d)|:(?=[\w/+-])|www(?=\.)|[0-9a-f]{6}(?=[0-9a-f])", re.IGNORECASE
)


def to_comment(blocks: Iterable[Block]) -> str:
    """Write sections, paragraphs, lists and tables in GitHub's Markdown.

    Examples
    --------
    >>> to_comment([Paragraph("<b> @ann")]).replace("\\u200b", "·")
    '\\\\<b\\\\> \\\\@·ann\\n'
    """
    return "\n\n".join(text for block in blocks for text in _texts(block)) + "\n"


def _inert(text: str) -> str:
    return escape(_LINKED.sub("\\g<0>\u200b", text))


def _texts(block: Block) -> Iterator[str]:
    match block:
        case Section(title, blocks):
            yield f"### {_inert(title)}"
            yield from (text for inner in blocks for text in _texts(inner))
        case Paragraph(sentences) if sentences:
            yield _inert(block.text)
        case Bullets(items) if items:
            yield "\n".join(f"- {_inert(item)}" for item in items)
        case Tabular():
            yield from [_inert(block.caption)] if block.caption else []
            rule = [":--" if side == "l" else "--:" for side in block.align]
            lines = [map(_inert, block.header), rule, *(map(_inert, row) for row in block.rows)]
            yield "\n".join(f"| {' | '.join(line)} |" for line in lines)
