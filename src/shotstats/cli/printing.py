"""Results go to standard output; notes and errors go to standard error."""

import logging
import sys
from typing import TYPE_CHECKING, Any

from shotstats.reports.document.terminal import visible_lines

if TYPE_CHECKING:
    from shotstats.commands.output import Output


def complain(message: str) -> None:
    """Print to standard error."""
    print(visible_lines(message), file=sys.stderr)


def show(output: "Output[Any]", *, json: bool) -> None:
    """Print a command's answer, after its notes."""
    for note in output.notes:
        complain(f"Note: {note}")
    print(output.to_json() if json else visible_lines(output.text), flush=True)


class NoteHandler(logging.Handler):
    """Print what the library logs while it works."""

    def emit(self, record: logging.LogRecord) -> None:
        complain(record.getMessage())
