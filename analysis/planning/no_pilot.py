"""Plans from numbers that the user gives in place of a pilot."""

from collections.abc import Mapping

from shotstats.analysis.planning.options import Counts, PlanOptions
from shotstats.analysis.planning.pilot import Pilot
from shotstats.analysis.planning.plan import plan
from shotstats.analysis.planning.population import Population
from shotstats.analysis.planning.rates import plan_rate
from shotstats.analysis.planning.results import Plans
from shotstats.analysis.planning.size import RESIDUAL, Size
from shotstats.analysis.scale import PLAIN, RATE, Scale
from shotstats.design.factors import ITEM, PHRASE, SET
from shotstats.errors import ShotstatsError


def plan_from_sds(sds: Mapping[str, float], options: PlanOptions) -> Plans:
    """Plan for normal effects with these standard deviations, by term."""
    counts, named = options.counts, {name for term in sds for name in term.split(":")}
    if not any(sds.values()):
        raise ShotstatsError("Every standard deviation is zero. Give at least one above zero.")
    has_items, given_items = named & {ITEM.name, RESIDUAL}, counts.items or counts.items_per_set
    if SET.name in named and has_items and not given_items:
        raise ShotstatsError(
            "With no pilot, say how many items each prompt gets, as in --items 200."
        )
    phrases = counts.phrases or (PHRASE.sampled_from if named == {PHRASE.name} else 1)
    if PHRASE.name in named and phrases == 1:
        raise ShotstatsError(
            f"--sd-phrase needs --phrases, with {PHRASE.sampled_from} or more for each wording."
        )
    size = Size({SET.name: 1} if SET.name in named else {})
    size = size.resized(ITEM, 1) if has_items or given_items else size
    size = size.resized(PHRASE, PHRASE.sampled_from) if PHRASE.name in named else size
    population = Population(variances={term: sd**2 for term, sd in sds.items()})
    # Nothing says what the outcome is, so it is taken for a rate if every number could be one.
    scale = RATE if max(abs(options.goal.size), *sds.values()) < 1 else PLAIN
    return _plan(Pilot(size=size, population=population), options, scale)


def plan_from_discordance(discordance: float, options: PlanOptions) -> Plans:
    """Plan paired items, of which this share are right under only one of two systems."""
    effect = abs(options.goal.effect)
    if discordance < effect:
        raise ShotstatsError(
            f"Two systems that differ by {effect:g} disagree on at least that share of the items. "
            "Raise --discordance."
        )
    population = Population(variances={ITEM.name: discordance - effect**2}, binary=True)
    return _plan(Pilot(size=Size({ITEM.name: 1}), population=population), options, RATE)


def plan_from_rate(rate: float, options: PlanOptions) -> Plans:
    """Plan independent judgments of a plain rate."""
    goal, counts = options.goal, options.counts
    assured = goal.kind == "half_width" and goal.power is not None
    if assured or goal.kind == "margin" or counts != Counts(items=counts.items):
        raise ShotstatsError(
            "--rate is for independent judgments. It takes --half-width (the margin of error), or "
            "--effect with --power, and --items for a given number; leave out the rest."
        )
    options.require_goal(given=counts.items is not None)
    options.check_units(RATE)
    return Plans(goal=goal, scale=RATE, rate=plan_rate(rate, goal, judgments=counts.items))


def _plan(pilot: Pilot, options: PlanOptions, scale: Scale) -> Plans:
    options.counts.check([pilot])
    options.check_units(scale)
    size = options.counts.size(pilot)
    given = options.counts.fixes(size)
    options.require_goal(given=given)
    found = plan(pilot, size, options.goal, given=given, seed=options.seed)
    return Plans(goal=options.goal, scale=scale, plans=(found,))
