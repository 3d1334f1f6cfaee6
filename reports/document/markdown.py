"""A document as Quarto Markdown. This is the one place where the report's text is escaped."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from shotstats.reports.document.blocks import (
    Aside,
    Block,
    Bullets,
    Caveat,
    Filterable,
    Paragraph,
    Plot,
    Section,
    Tabular,
    Verbatim,
)
from shotstats.reports.document.terminal import visible

_NO_BREAK_SPACE = "\u00a0"
_WORD_JOINER = "\u2060"

_MARKUP = re.compile(r"[\\`*_{}\[\]<>#$@~^|&]")
# At the start of a line these would open a list, a caption, a rule or a fenced block.
_OPENER = re.compile(r"^(\w+(?=[.)](?:\s|$))|[Tt]able(?=:)|(?=[-+:=%(]))")
# Markdown drops the spaces at either end of a line, and all but one of a run.
_LOST_SPACE = re.compile(r"^ | $|(?<= ) ")
# Without an isolate, right-to-left text pulls the numbers that follow it to its other side.
_RIGHT_TO_LEFT = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_RIGHT_TO_LEFT_RUN = re.compile(f"[{_RIGHT_TO_LEFT}](?:[^A-Za-z'\"]*[{_RIGHT_TO_LEFT}])?")


def escape(text: str) -> str:
    r"""Return one line of Markdown that shows ``text`` as typed.

    Examples
    --------
    >>> print(escape("1. {{< env HOME >}} costs $5"))
    1\. \{\{\< env HOME \>\}\} costs \$5
    """
    line = _LOST_SPACE.sub(_NO_BREAK_SPACE, visible(text))
    line = _RIGHT_TO_LEFT_RUN.sub("\u2067\\g<0>\u2069", line)
    return _OPENER.sub(r"\1\\", _MARKUP.sub(r"\\\g<0>", line))


def _caption(text: str) -> str:
    # Quarto takes braces at the very end of a caption for attributes, even escaped ones.
    return escape(text) + (_WORD_JOINER if text.rstrip().endswith("}") else "")


def _attribute(text: str) -> str:
    # Quarto runs shortcodes in attributes after their escapes are undone.
    line = visible(text).replace("{", "{" + _WORD_JOINER).replace("`", "'")
    return '"' + re.sub(r'["\\&]', lambda found: f"&#{ord(found[0])};", line) + '"'


@dataclass
class Markdown:
    """A document's Markdown, with its figures and tables by the names that it gives them."""

    text: str = ""
    plots: dict[str, Plot] = field(default_factory=dict)
    tables: dict[str, Tabular] = field(default_factory=dict)
    filterable: dict[str, Filterable] = field(default_factory=dict)


def to_markdown(report: Section) -> Markdown:
    """Write the body of a ``.qmd`` file."""
    source = Markdown()
    source.text = "\n\n".join(_block(report, 1, source, Counter())) + "\n"
    return source


def _block(block: Block, depth: int, source: Markdown, used: Counter[str]) -> Iterator[str]:
    match block:
        case Section(title, blocks):
            # An id made from the title could be taken for a figure's or a theorem's.
            heading = f"{'#' * depth} {escape(title)} {{#{_unique('part', used)}}}"
            body = [text for inner in blocks for text in _block(inner, depth + 1, source, used)]
            if body:
                yield heading
                yield from body
        case Paragraph(sentences, lead) if sentences or lead:
            yield (f"**{escape(lead)}** " if lead else "") + escape(block.text)
        case Aside(text) | Caveat(text):
            yield f"::: {'scope' if isinstance(block, Aside) else 'caveat'}\n{escape(text)}\n:::"
        case Bullets(items) if items:
            yield "\n".join(f"- {escape(item)}" for item in items)
        case Verbatim(text, title):
            # Not a code block: Quarto reads `include` shortcodes and cells inside those.
            lines = "\\\n".join(escape(line or " ") for line in text.split("\n"))
            if title:
                yield f"::: label\n{escape(title)}\n:::"
            yield f"::: verbatim\n{lines}\n:::"
        case Tabular():
            name = _unique(f"tbl-{block.name}", used)
            source.tables[name.removeprefix("tbl-")] = block
            yield f"::: {{#{name}}}\n{_pipe_table(block)}\n\n{_caption(block.caption)}\n:::"
        case Filterable(table=table, note=note):
            inner = [text for b in (table, Aside(note)) for text in _block(b, depth, source, used)]
            source.filterable[name := next(reversed(source.tables))] = block
            source.tables[name] = replace(table, caption=f"{table.caption} {note}")  # for LaTeX
            options = f'.filterable rows="tables/{name}.json" details={table.details}'
            yield "\n\n".join([f":::: {{{options}}}", *inner, "::::"])
        case Plot():
            name = _unique(f"fig-{block.name}", used).removeprefix("fig-")
            source.plots[name] = block
            options = f"#fig-{name} fig-alt={_attribute(block.alt)} width=100%"
            yield f"![{_caption(block.caption)}](figures/{name}.svg){{{options}}}"


def _unique(name: str, used: Counter[str]) -> str:
    used[name] += 1
    return name if used[name] == 1 else f"{name}-{used[name]}"


def _pipe_table(table: Tabular) -> str:
    def unbroken(cell: str, side: str) -> str:
        return cell.replace(" ", _NO_BREAK_SPACE) if side == "r" else cell

    lines = [
        [escape(cell) for cell in table.header],
        [":--" if side == "l" else "--:" for side in table.align],
        *([escape(cell) for cell in map(unbroken, row, table.align)] for row in table.rows),
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
