"""The command line: options, printing and exit codes.

A command is imported only when it is named, so that ``--help`` stays quick.
"""

import gc
import logging
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from shotstats.cli.printing import NoteHandler, allow_any_encoding, complain, discard_output
from shotstats.errors import ShotstatsError
from shotstats.scoring import process

_CHECK_FAILED = 1
_USER_ERROR = 2
_INTERRUPTED = 130

_COMMANDS = {
    "run": "Score a study, analyse it and write its report.",
    "init": "Write a commented study to edit.",
    "score": "Score a study's prompts into a run folder.",
    "prompts": "Write every prompt of a study, for a model that runs elsewhere.",
    "summary": "Each prompt's score, with its confidence interval.",
    "compare": "Is a prompt better than the baseline, or was it luck?",
    "power": "How much data does the next study need?",
    "interval": "A confidence interval for a count, such as 255 right of 400.",
    "audit": "Were free-text answers scored wrongly?",
    "report": "Write the report for any table.",
}


def make_app() -> App:
    """Return the parser of every command."""
    app = App(
        name="shotstats",
        help="Is a prompt change real, or the luck of the few-shot examples?",
        help_format="plaintext",
        default_parameter=Parameter(negative=()),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for position, (name, summary) in enumerate(_COMMANDS.items()):
        app.command(f"shotstats.cli.flags:{name}", name=name, help=summary, sort_key=position)
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    allow_any_encoding()
    logger = logging.getLogger("shotstats")
    handler = NoteHandler()
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    passed = None
    try:
        passed = make_app()(sys.argv[1:] if arguments is None else arguments, exit_on_error=False)
    except CycloptsError:
        return _USER_ERROR
    except BrokenPipeError:  # only help gets this far
        discard_output()
    except (ShotstatsError, OSError) as error:
        complain(f"Error: {error}")
        return _USER_ERROR
    except KeyboardInterrupt:
        complain("Interrupted.")
        return _INTERRUPTED
    finally:
        logger.removeHandler(handler)
    return _CHECK_FAILED if passed is False else 0


def script() -> int:
    """Run `main` as the whole of a process.

    Importing torch and transformers makes a million objects that all stay. The collector would
    search them again and again, and once more on the way out.
    """
    gc.set_threshold(100_000)
    process.claim()
    status = main()
    gc.freeze()
    return status
