"""Results go to standard output; notes and errors go to standard error."""

import codecs
import io
import logging
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shotstats.reports.document.terminal import visible_lines

if TYPE_CHECKING:
    from shotstats.commands.output import Output

#: What stands in for each of our own signs where the output's encoding lacks it.
_PLAIN_SIGNS = {
    "\N{MINUS SIGN}": "-",
    "\N{EN DASH}": "-",
    "\N{EM DASH}": "-",
    "\N{MULTIPLICATION SIGN}": "x",
    "\N{PLUS-MINUS SIGN}": "+/-",
    "\N{HORIZONTAL ELLIPSIS}": "...",
    "\N{INFINITY}": "inf",
    "\N{LESS-THAN OR EQUAL TO}": "<=",
    "\N{GREATER-THAN OR EQUAL TO}": ">=",
    "\N{GREEK SMALL LETTER ALPHA}": "alpha",
    "\N{SUPERSCRIPT TWO}": "^2",
    "\N{MIDDLE DOT}": ".",
    "\N{NO-BREAK SPACE}": " ",
}


def allow_any_encoding() -> None:
    """Have both streams print a stand-in or an escape for any character that they lack."""
    codecs.register_error("shotstats", _stand_in)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="shotstats")


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    char = error.object[error.start]
    return _PLAIN_SIGNS.get(char, ascii(char)[1:-1]), error.start + 1


def complain(message: str) -> None:
    """Print to standard error."""
    print(visible_lines(message), file=sys.stderr)


def show(output: "Output[Any]", *, json: bool) -> None:
    """Print a command's answer, after its notes. In GitHub Actions a check joins the job's page."""
    if output.passed is not None and (page := os.environ.get("GITHUB_STEP_SUMMARY")):
        try:
            with Path(page).open("a", encoding="utf-8") as file:
                file.write(f"\n{output.extra['gate']['markdown']}")
        except OSError as error:
            complain(f"Note: The summary could not be added to GITHUB_STEP_SUMMARY: {error}")
    try:
        for note in output.notes:
            complain(f"Note: {note}")
        print(output.to_json() if json else visible_lines(output.text), flush=True)
    except BrokenPipeError:  # a check that failed must still say so by its exit status
        discard_output()


def discard_output() -> None:
    """Print no more, since the reader, such as `head`, has seen enough."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


class NoteHandler(logging.Handler):
    """Print what the library logs while it works."""

    def emit(self, record: logging.LogRecord) -> None:
        complain(record.getMessage())
