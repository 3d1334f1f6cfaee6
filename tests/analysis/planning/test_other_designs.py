"""Plans for clusters, judges, tasks and unpaired pilots, against closed forms and `compare`."""

import numpy as np
import pandas as pd
import pytest

import shotstats
from benchmarks.planning import designs
from shotstats.analysis.planning.from_pilot import plan_for_report
from shotstats.commands.compare import compare_of
from shotstats.commands.inputs import prepare
from shotstats.reports.document.terminal import to_text
from shotstats.reports.topics.power.blocks import power_section
from shotstats.reports.topics.power.sentences import settle_sentence

pytestmark = pytest.mark.usefixtures("as_fitted")

ASKED = {"baseline": "old", "outcome": "score"}
Z = 2.802  # standard errors, for 80% power


def level(name, counts, sds, seed=0):
    return designs.level(name, counts, sds, np.random.default_rng(seed))


def paired(counts, sds):
    return designs.paired(counts, sds, np.random.default_rng(0))


def planned(rows, **options):
    output = shotstats.power(rows, **ASKED, **options)
    (row,), (details,) = output.to_dict()["plans"], output.to_dict()["details"]
    return row | details | {"text": " ".join(output.text.split())}


def apart(rows, name):
    return rows.assign(**{name: rows[name] + 10_000 * (rows.wording == "new")})


def test_unequal_clusters_need_kishs_design_effect():
    rows = designs.clusters(600, np.random.default_rng(0), True)
    plan, sizes = planned(rows, effect=0.04), np.array([1, 2, 12])
    fitted = plan["variances"]
    per_item = fitted["cluster"] * (sizes @ sizes) / sizes.sum() + fitted["cluster:item"]
    assert [fitted["cluster"], fitted["cluster:item"]] == pytest.approx([0.04, 0.09], rel=0.15)
    assert plan["items"] == pytest.approx(per_item * (Z / 0.04) ** 2, rel=0.02)
    assert planned(rows, effect=0.04, items=plan["items"])["clusters"] == plan["clusters"]
    these = planned(rows, effect=0.04, fixed="cluster")
    by_items = rows[rows.wording == "new"].score.var() * (Z / 0.04) ** 2
    assert these["items"] == pytest.approx(by_items, rel=0.01)
    assert "keeps the pilot's 600 clusters" in these["text"]


def test_a_study_of_the_planned_clusters_has_its_power():
    plan, power, half_width = designs.attained(
        "clusters of 1, 2 and 12 items", 80, np.random.default_rng(0)
    )
    assert power == pytest.approx(0.8, abs=0.13)  # three standard errors of 80 studies
    assert half_width == pytest.approx(plan["half_width"], rel=0.07)


def test_a_column_whose_groups_differ_is_planned_for_unless_it_is_fixed():
    rows = paired({"topic": 10, "item": 50}, {"topic": 0.2, "topic:item": 0.3})
    rows["item"] += 50 * rows["topic"]
    assert planned(rows, effect=0.05)["obstacle"] == "topics"
    assert planned(rows, effect=0.05, fixed="topic")["obstacle"] is None
    assert "topics" not in planned(rows.assign(topic=rows.item % 7), effect=0.05)


def test_few_judges_are_averaged_unless_they_are_called_sampled():
    rows = paired({"judge": 3, "item": 100}, {"judge": 0.2, "item": 0.2, "judge:item": 0.3})
    plan, means = planned(rows, effect=0.05), rows[rows.wording == "new"].groupby("item").score
    assert plan["items"] == pytest.approx(means.mean().var() * (Z / 0.05) ** 2 + 2, rel=0.01)
    assert "keeps the pilot's 3 judges" in plan["text"]
    assert planned(rows, effect=0.05, sampled="judge")["obstacle"] == "judges"


def test_the_noise_of_judges_who_share_out_the_items_is_no_floor():
    rows = paired({"item": 300}, {"item": 0.3})
    rows["judge"] = np.random.default_rng(0).integers(6, size=len(rows))
    (found,) = shotstats.compare(rows, **ASKED).result.comparisons
    given = planned(rows, items=300)
    assert given["half_width"] == pytest.approx(found.high - found.estimate, rel=0.25)
    assert planned(rows, items=3000)["half_width"] < 0.75 * given["half_width"]


def test_a_single_sentence_is_a_floor_that_paraphrasing_it_removes():
    sds = {"phrase": 0.05, "item": 0.2, "phrase:item": 0.1}
    new = level("new", {"phrase": 8, "item": 200}, sds)
    rows = pd.concat([level("old", {"phrase": 1, "item": 200}, sds, seed=1), new])
    plan = planned(rows, effect=0.06, phrases=5000)
    assert (plan["obstacle"], plan["items"]) == ("phrases", None)
    for words in ('Paraphrase "old" too', "--fixed phrase", '(paraphrasing "old" too) would do'):
        assert words in plan["text"]
    limit = planned(rows, phrases=5000, items=10**7)["half_width"]
    between = new.groupby("phrase").score.mean().var() - 0.1**2 / 200
    assert limit == pytest.approx(1.96 * between**0.5, rel=0.01)
    assert planned(rows, effect=0.06, fixed="phrase")["obstacle"] is None


def test_tasks_get_one_plan_in_items_a_task():
    parts = [paired({"item": n}, {"item": sd}) for n, sd in ((150, 0.2), (300, 0.3), (450, 0.6))]
    rows = pd.concat(each.assign(task=k, cost=0.001) for k, each in enumerate(parts))
    plan = planned(rows, effect=0.03)
    variance = sum(each[each.wording == "new"].score.var() for each in parts) / 3**2
    assert plan["items"] == pytest.approx(variance * (Z / 0.03) ** 2, rel=0.01)
    assert f"plan on {plan['items']} items for each of 3 tasks" in plan["text"]
    assert plan["dollars"] == pytest.approx(0.001 * 2 * 3 * plan["items"])


@pytest.mark.parametrize("options", [{}, {"sampled": "task"}])
@pytest.mark.parametrize("own_sets", [False, True])
def test_a_study_of_tasks_like_the_pilot_has_the_pilots_interval(own_sets, options):
    rows = designs.tasks(30, np.random.default_rng(0), True, own_sets=own_sets)
    rows["score"] += 0.1 * rows["task"] * (rows.wording == "new")
    (found,) = shotstats.compare(rows, **ASKED, **options).result.overall.comparisons
    ratio = planned(rows, sets=30, **options)["half_width"] / (found.high - found.estimate)
    assert 0.93 < ratio < 1.2  # plans widen for sets where in doubt


def test_one_score_a_task_is_planned_in_tasks():
    rows = paired({"task": 30}, {"task": 0.1})
    by_z = rows[rows.wording == "new"].score.var() * (Z / 0.02) ** 2
    assert planned(rows, effect=0.02)["tasks"] == pytest.approx(by_z + 2, rel=0.02)


def test_different_items_and_counts_need_what_two_samples_need():
    sides = level("old", {"item": 300}, {"item": 1}), level("new", {"item": 500}, {"item": 2}, 1)
    plan = planned(apart(pd.concat(sides), "item"), effect=0.2)
    variance = sum(each.score.var() for each in sides)
    assert plan["items"] == pytest.approx(variance * (Z / 0.2) ** 2, rel=0.01)
    assert "Give both the same" in plan["text"]
    counts = pd.DataFrame({"wording": ["old", "new"], "correct": [0.7, 0.6], "n": [2000, 1000]})
    (items,) = shotstats.power(counts, baseline="old", effect=0.03).rows["items"]
    assert items == pytest.approx((0.21 + 0.24) * (Z / 0.03) ** 2, rel=0.01)


def test_different_sets_on_shared_items_add_their_variances_and_cancel_the_items():
    counts, hard = {"set": 40, "item": 300}, np.random.default_rng(5).normal(size=300)
    old = level("old", counts, {"set": 0.1, "set:item": 0.5}, seed=1)
    rows = pd.concat([old, level("new", counts, {"set": 0.2, "item": 0.1, "set:item": 0.5})])
    rows = apart(rows.assign(score=rows.score + hard[rows.item]), "set")
    sets = rows.groupby(["wording", "set"]).score.mean().groupby("wording").var().sum()
    found = planned(rows, sets=20)["variances"]
    assert [found["set"], found["set:item"]] == pytest.approx([sets - 0.5 / 300, 0.5], rel=0.03)
    assert found["item"] == pytest.approx(0.01, rel=0.35)  # 0.0225 with the sets' noise left in


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda rows: apart(rows, "judge"), "The levels had different judges"),
        (
            lambda rows: apart(rows[rows.judge == 0].rename(columns={"judge": "set"}), "set"),
            "The levels had different example sets",
        ),
        (
            lambda rows: pd.concat(
                [
                    rows.assign(task=0),
                    rows.assign(task=1, judge=rows.judge % 2, item=rows.item + 20 * rows.judge),
                ]
            ),
            "The tasks differ",
        ),
    ],
)
def test_a_pilot_that_cannot_be_planned_from_gives_the_report_a_reason(make, reason):
    rows = make(paired({"judge": 6, "item": 20}, {"judge:item": 1}))
    inputs = prepare([rows], **ASKED, margin=0.01)
    compared = compare_of(inputs).result
    plans = plan_for_report(
        inputs.table, compared, (compared.overall or compared).comparisons[0], seed=0
    )
    assert reason in to_text([power_section(plans)])
    assert reason in settle_sentence(plans, compared)


@pytest.mark.parametrize("written", [float, "${}".format])
def test_dollars_are_the_planned_rows_at_their_mean_cost(written):
    sds = {"set": 0.1, "item": 0.1, "set:item": 0.3}
    new = level("new", {"phrase": 3, "set": 12, "item": 30, "repeat": 2}, sds).assign(cost=0.002)
    rows = pd.concat([level("old", {"item": 30}, {}).assign(cost=0.01), new], ignore_index=True)
    rows["cost"] = rows["cost"].map(written).mask(rows.index % 7 == 0)
    plan = planned(rows, sets=20, items=50, phrases=4)
    assert plan["dollars"] == pytest.approx(0.01 * 50 + 0.002 * 4 * 20 * 50 * 2)
    assert "That would cost about $16.50" in plan["text"]
    assert planned(rows.drop(columns="cost"), sets=20)["dollars"] is None
