"""The test that planning simulates is that of `compare`, for any declared design."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import shotstats
from shotstats.analysis.contrasts.compare import compare
from shotstats.analysis.planning.from_pilot import plan_for_report
from shotstats.analysis.planning.population import Population
from shotstats.analysis.planning.simulation import CompleteStudy, OwnSample
from shotstats.analysis.planning.size import UNLIMITED, Size
from shotstats.analysis.question import Question
from shotstats.commands.inputs import prepare
from shotstats.design.factors import DEFAULT_DESIGN, ITEM, JUDGE, ORDER, PHRASE, SET, Design, Factor
from shotstats.reports.document.terminal import to_text
from shotstats.reports.figures.saving import figure_files
from shotstats.reports.topics.power.blocks import power_plots, power_section

PERSONA = Factor("persona", "persona")
PERSONAS = DEFAULT_DESIGN.declare(PERSONA)
NESTED = [Factor("passage", "passage"), replace(ITEM, nested_in="passage")]


def draw(counts, sds, rng):
    """Differences with an axis for each of ``counts``, and a normal effect for each term."""
    shapes = {t: [n if name in t.split(":") else 1 for name, n in counts.items()] for t in sds}
    total = rng.normal(0, 0.1, list(counts.values()))
    return total + sum(rng.normal(0, sd, shapes[term]) for term, sd in sds.items())


def table_of(differences, axes, items_within=None):
    index = np.indices(differences.shape).reshape(differences.ndim, -1)
    cells = pd.DataFrame(dict(zip(axes, index, strict=True)))
    if items_within := items_within or ("passage" if "passage" in axes else None):
        cells["item"] += 1000 * cells[items_within]
    sides = {"old": 0.0, "new": differences.ravel()}
    return pd.concat(cells.assign(wording=name, gain=each) for name, each in sides.items())


def ask(command, table, declare=(), **options):
    return command(table, baseline="old", outcome="gain", declare=declare, **options)


def sums_of_squares(differences, axes):
    """By the textbook: centre along a stratum's axes, and average along the others."""
    squares = {}
    for stratum in (each for k in range(len(axes)) for each in combinations(axes, k + 1)):
        x = differences
        for at, name in enumerate(axes):
            x = x - x.mean(at, keepdims=True) if name in stratum else x.mean(at, keepdims=True)
        squares[frozenset(stratum)] = np.array([np.mean(x**2)])
    return squares


@pytest.mark.parametrize(
    ("counts", "own_items", "design"),
    [
        ({"set": 7}, False, DEFAULT_DESIGN),
        ({"item": 40}, False, DEFAULT_DESIGN),
        ({"set": 12, "order": 2, "item": 15}, False, DEFAULT_DESIGN),
        ({"set": 35, "order": 3, "item": 4}, True, DEFAULT_DESIGN),
        ({"set": 12, "item": 10, "persona": 4}, False, PERSONAS),
        ({"item": 20, "persona": 6}, False, PERSONAS),
        ({"set": 12, "cluster": 9, "item": 3}, False, DEFAULT_DESIGN),
        ({"item": 20, "judge": 5}, False, DEFAULT_DESIGN),
        ({"set": 12, "passage": 9, "item": 3}, False, Design((PHRASE, SET, ORDER, *NESTED))),
    ],
)
def test_a_simulated_study_gets_the_interval_of_compare(counts, own_items, design):
    d = draw(counts, dict.fromkeys(counts, 0.1), np.random.default_rng(0))
    table = table_of(d, counts, "set" if own_items else None)
    (found,) = compare(table, Question(baseline="old", outcome="gain", design=design)).comparisons
    size = Size(counts, UNLIMITED * own_items, design)
    study = CompleteStudy(Population(variances={}), size)
    test = study.test(1, sums_of_squares(d, counts))
    assert d.mean() + np.ravel(test.interval()) == pytest.approx([found.low, found.high], rel=1e-5)


@pytest.mark.parametrize("single", [True, False])
@pytest.mark.parametrize(("n", "sd"), [(2, 0.3), (6, 0.3), (6, 0.02), (5, 0)])
def test_simulated_paraphrases_get_the_interval_of_compare(n, sd, single):
    rng, counts = np.random.default_rng(n), {"phrase": n, "item": 200}
    new, old = (draw(counts, {"phrase": sd, "item": 0.1}, rng) for _ in range(2))
    old = old[:1] if single else old
    sides = {"new": new, "old": old}
    table = pd.concat(
        table_of(each, counts).query("wording == 'new'").assign(wording=name)
        for name, each in sides.items()
    )
    (found,) = ask(shotstats.compare, table).result.comparisons
    own = []
    for side in [new] if single else [new, old]:
        squares = sums_of_squares(side, counts)
        noise = squares[frozenset(counts)][0] * n / (n - 1) / 199
        own.append(
            OwnSample(PHRASE, n, single, squares[frozenset(["phrase"])] * n / (n - 1), noise)
        )
    d = new.mean(axis=0) - old.mean(axis=0)
    study = CompleteStudy(Population(variances={}), Size({"item": 200}))
    test = study.test(1, sums_of_squares(d, ["item"]), own)
    # The simulation takes the noise, which has 199 or more degrees of freedom, as known.
    assert np.ptp(test.interval()) == pytest.approx(found.high - found.low, rel=0.005)


def test_a_declared_factor_is_held_and_the_planned_study_has_its_power(as_fitted):
    sds = {"set": 0.1, "item": 0.03, "persona": 0.03, "set:persona": 0.1, "item:persona": 0.05}
    counts, rng = {"set": 150, "item": 20, "persona": 8}, np.random.default_rng(0)
    d = draw(counts, {term: sd for term, sd in sds.items() if term != "persona"}, rng)
    # Eight draws would show their variance only roughly, so the pilot is given it exactly.
    effects = rng.normal(size=8)
    d += sds["persona"] * effects / effects.std(ddof=1) - d.mean(axis=(0, 1))
    (row,) = ask(shotstats.power, table_of(d, counts), [PERSONA], effect=0.07).to_dict()["plans"]
    assert (row["items"], row["personas"]) == (20, 8)
    counts["set"] = row["sets"]
    studies = [table_of(draw(counts, sds, rng) + 0.07, counts).assign(k=k) for k in range(120)]
    found = ask(shotstats.compare, pd.concat(studies), [PERSONA], by="k").rows
    # About three standard errors of a share of 120 studies.
    assert (found.low > 0).mean() == pytest.approx(0.8, abs=0.11)
    assert (found.high - found.low).mean() / 2 == pytest.approx(row["half_width"], rel=0.08)


@pytest.mark.parametrize("factor", [PERSONA, JUDGE])
def test_a_declared_factor_can_be_too_few_and_the_report_says_so(factor):
    counts = {"set": 12, "item": 20, factor.name: 6}
    table = table_of(
        draw(counts, {"set": 0.05, factor.name: 0.2}, np.random.default_rng(0)), counts
    )
    output = ask(shotstats.power, table, [factor], effect=0.05)
    (row,), (details,) = output.to_dict()["plans"], output.to_dict()["details"]
    assert (row["sets"], row["obstacle"]) == (None, factor.plural)
    by_z = details["variances"][factor.name] * (2.8 / 0.05) ** 2
    assert by_z < details["enlarged"][factor.plural] < 5 * by_z
    compared = ask(shotstats.compare, table, [factor], margin=0.02).result
    read = ask(lambda t, **k: prepare([t], **k), table, [factor]).table
    plans = plan_for_report(read, compared, compared.comparisons[0], seed=0)
    assert f"6 {factor.plural} are too few" in " ".join(to_text([power_section(plans)]).split())
    assert figure_files(power_plots(plans)[0], kinds=["svg"])["svg"].startswith(b"<?xml")


def test_a_fixed_factor_is_averaged():
    counts, few = (
        {"set": 12, "item": 20, "persona": 3},
        Factor("persona", "persona", sampled_from=5),
    )
    d = draw(counts, {"set": 0.05, "persona": 0.5}, np.random.default_rng(0))
    fixed = ask(shotstats.power, table_of(d, counts), [few], effect=0.05)
    averaged = ask(shotstats.power, table_of(d.mean(axis=2), ["set", "item"]), effect=0.05)
    pd.testing.assert_frame_equal(fixed.rows, averaged.rows)


@pytest.mark.parametrize(("name", "declared"), [("cluster", ()), ("passage", NESTED)])
def test_nested_items_need_what_a_t_test_of_their_groups_needs(name, declared, as_fitted):
    counts = {name: 200, "item": 5}
    d = draw(counts, {name: 0.2}, np.random.default_rng(0))
    output = ask(shotstats.power, table_of(d, counts), declared, effect=0.05)
    (row,) = output.to_dict()["plans"]
    groups = d.mean(axis=1).var(ddof=1) * (2.802 / 0.05) ** 2 + 2  # t needs two more than z
    assert row[f"{name}s"] == pytest.approx(groups, rel=0.02)
    assert row[f"{name}s_low"] < row[f"{name}s"] == row["items"] / 5 < row[f"{name}s_high"]
    assert f"plan on {row['items']} items in {row[f'{name}s']} {name}s" in output.text
