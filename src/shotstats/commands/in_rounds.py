"""What `score` does before and after a run in rounds."""

from shotstats.analysis.results import Comparisons
from shotstats.analysis.sequential.halving import Pick
from shotstats.commands.output import Output
from shotstats.commands.picking import PickBest, picked_name
from shotstats.commands.rounds import UntilDecided
from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError, listing
from shotstats.reports.document.blocks import Paragraph
from shotstats.reports.topics import rounds
from shotstats.runs.folder import RunFolder, is_run_folder
from shotstats.runs.looks import record_verdict
from shotstats.runs.study_input import StudyInput
from shotstats.scoring.backend import Backend
from shotstats.scoring.budget import Budget
from shotstats.scoring.results import ScoreResult
from shotstats.study.schedule import Material, read_material
from shotstats.study.schema import DesignSection

_CHOSEN = ("sets", "orders", "items", "items_per_set", "repeats")


def rounds_for(given: StudyInput, folder: RunFolder | None) -> UntilDecided:
    """Read the study's data, and deal its first round."""
    study = given.study
    if study.analysis.margin is None:
        raise ShotstatsError(
            "To know when to stop, the run needs the smallest difference that matters. For two "
            "points, give --margin 0.02, or margin = 0.02 under [analysis]."
        )
    if not study.design.pick_best:
        material = read_material(study, given.frames)
        return UntilDecided(material, _pilot(material, folder) if folder else None)
    if len(study.wordings) == 1:
        twin = {picked_name(study): study.model_dump()["wordings"][study.baseline]}
        study = given.changed("--pick-best", wordings=twin).study
    return PickBest(read_material(study, given.frames))


def told(
    answer: Output[ScoreResult], run: UntilDecided, backend: Backend, budget: Budget
) -> Output[ScoreResult]:
    """Add to what `score` says the last look at each model, and any pick."""
    result, folder = run.result, answer.result.folder
    if folder is None:
        text = "These are the figures of a sample. The run goes on until decided, or for {budget}."
        return answer.adding(notes=[Note("rounds", text, budget=budget.text), *_unused(run)])
    if result is None:
        return answer
    record_verdict(folder.path, folder.schedule)
    lines = [rounds.round_line(result, each.model) for each in answer.result.models]
    answer = answer.adding(Paragraph(*lines), notes=_unused(run))
    return _with_pick(answer, run, result, backend) if isinstance(run, PickBest) else answer


def _unused(run: UntilDecided) -> list[Note]:
    """Name the counts of the study file that the rounds choose for themselves."""
    design, picks_examples = run.study.design, picked_name(run.study) in run.study.wordings
    given = design.model_dump(include={*_CHOSEN[2 * picks_examples :]}, exclude_defaults=True)
    names = [name for name, value in given.items() if not isinstance(value, dict)]
    text = "The run chooses its own size, and does not use the study's {names}."
    return [Note("counts_unused", text, names=listing(names))] * bool(names)


def _with_pick(
    answer: Output[ScoreResult], run: PickBest, result: Comparisons, backend: Backend
) -> Output[ScoreResult]:
    """Add how the candidates did, and the prompt to ship."""
    contrast, schedule = result.deciding[0], run.schedule()
    name, texts = contrast.level if contrast.estimate > 0 else contrast.baseline, schedule.texts()
    prompt = next(each for each in schedule.prompts if each.wording == name and not each.choosing)
    pick = Pick(
        level=contrast.level,
        baseline=contrast.baseline,
        verdict=contrast.verdict,
        wording=name,
        prompt=backend.shown(texts.prefix(prompt), texts.outline(prompt)[1]),
        drawn_examples=bool(prompt.examples) and prompt.set is not None,
    )
    blocks = *rounds.standing_blocks(run.standings), *rounds.ship_blocks(pick)
    return answer.adding(*blocks, pick=vars(pick), candidates=list(map(vars, run.standings)))


def _pilot(material: Material, folder: RunFolder) -> DesignSection | None:
    """The size at which the same study is scored in the folder already, in whole sets."""
    if not is_run_folder(folder.path) or folder.earlier_manifest() is None:
        return None
    before, study = folder.schedule, material.blank.study
    if before.rounds:
        return before.rounds.pilot
    old, same = before.study, ("models", "seed", "prompt", "wordings", "generation", "shots")
    if study.tasks or before.data_hashes != material.blank.data_hashes:
        return None
    if any(getattr(old, name) != getattr(study, name) for name in same):
        return None
    table = folder.table_so_far(folder.store())
    share = len(table.frame) / before.n_predictions / len(old.models) if table else 0
    if share == 1:
        return old.design
    sets = int(share * old.design.sets) if isinstance(old.design.sets, int) else 0
    return old.design.model_copy(update={"sets": sets}) if sets and old.shots[-1] else None
