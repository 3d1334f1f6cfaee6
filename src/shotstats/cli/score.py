"""``shotstats score``."""

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Annotated, cast

from cyclopts import Parameter

from shotstats.cli.options import Json
from shotstats.cli.printing import show

if TYPE_CHECKING:
    from shotstats.commands.score import ScoreOptions

OUTPUT = Parameter(name=["--output", "-o"])


@Parameter(name="*", group="Scoring options")
@dataclass(frozen=True, kw_only=True)
class ScoreFlags:
    r"""Options of the commands that run a model.

    Parameters
    ----------
    csv
        Keep predictions.csv beside predictions.parquet.
    stop
        A stop string in place of a generation study's own, such as '\n'. May be repeated.
    precision
        float32, or bfloat16, which is faster on some processors and moves the scores a little.
    device
        cpu, cuda or cuda:N.
    scheduler
        The address of a Dask scheduler, to score on its workers.
    trust_remote_code
        Let a model run code that comes with it.
    """

    csv: bool = False
    stop: Annotated[list[str], Parameter(allow_leading_hyphen=True)] = field(default_factory=list)
    precision: str = "float32"
    device: str = "cpu"
    scheduler: str | None = None
    trust_remote_code: bool = False

    def options(self) -> "ScoreOptions":
        """Return the flags as the Python functions take them."""
        from shotstats.metrics import unescape_stop

        return cast("ScoreOptions", asdict(self) | {"stop": list(map(unescape_stop, self.stop))})


DEFAULT_SCORE_FLAGS = ScoreFlags()


def score(
    study: str,
    /,
    *,
    output: Annotated[str | None, OUTPUT] = None,
    dry_run: bool = False,
    flags: ScoreFlags = DEFAULT_SCORE_FLAGS,
    json: Json = False,
) -> None:
    """Score a study's prompts into a run folder. Only what the folder lacks is scored.

    Parameters
    ----------
    study
        A study file, or a run folder whose own plan is to be carried on.
    output
        The run folder.
    dry_run
        Show prompts, token counts and the expected time, and write nothing.
    """
    from shotstats.commands.score import score

    show(score(study, output, dry_run=dry_run, **flags.options()), json=json)
