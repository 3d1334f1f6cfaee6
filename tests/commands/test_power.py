import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import shotstats
from shotstats.analysis.planning.from_pilot import plan_for_report
from shotstats.commands.compare import compare_of
from shotstats.commands.inputs import prepare
from shotstats.reports.figures.power import plot_power
from shotstats.reports.topics.power.blocks import power_section
from shotstats.reports.topics.power.sentences import settle_sentence
from shotstats.reports.topics.sorting import leader
from shotstats.runs.folder import RunFolder
from shotstats.study.file import load_study
from shotstats.study.schedule import make_schedule

FIELDS = ["level", "sets", "sets_low", "sets_high", "orders", "items", "power"]


def answers(sets=12, items=80, name="terse", orders=2):
    rng = np.random.default_rng(0)
    s, o, i = np.indices((sets, orders, items)).reshape(3, -1)
    skill = rng.normal(size=items)[i] + rng.normal(0, 0.5, len(i))
    change = rng.normal(0, 0.15, sets)[s] + rng.normal(0, 0.2, items)[i]
    cells = pd.DataFrame({"set": s, "order": o, "item": i})
    sides = {"plain": skill > 0, name: skill + change > 0}
    return pd.concat(cells.assign(wording=k, correct=v.astype(int)) for k, v in sides.items())


@pytest.fixture
def pilot(tmp_path):
    answers().to_csv(tmp_path / "pilot.csv", index=False)
    return tmp_path / "pilot.csv", "--baseline", "plain"


@pytest.fixture
def run(small_model, write_study, tmp_path):
    study = write_study(small_model, design={"shots": [0, 2], "sets": 6})
    shotstats.score(study, tmp_path / "run")
    return tmp_path / "run", "--outcome", "log_odds"


def test_json_has_the_fields_of_a_plan_and_the_pilots_counts(cli, pilot):
    (row,) = json.loads(cli("power", *pilot, "--effect", "-5%", "--json").out)["plans"]
    assert set(FIELDS) <= row.keys()
    assert (row["level"], row["orders"], row["items"], row["effect"]) == ("terse", 2, 80, -0.05)
    assert isinstance(row["sets"], int)
    assert 0.8 <= row["power"] < 0.83


def test_the_text_names_the_goal_the_range_and_the_comparisons(cli, pilot):
    out = cli("power", *pilot, "--effect", 0.035).out
    assert out.startswith("A study to detect +3.5 points, 80% of the time")
    for words in ("90% range", "With only 12 sets", "sign test power", "overstates the effect"):
        assert words in " ".join(out.split())
    assert "comparisons" not in out


def test_the_plan_is_for_all_of_the_pilots_comparisons_unless_told_otherwise():
    frame = answers(sets=30, orders=1)
    terse = frame[frame.wording == "terse"]
    three = pd.concat([frame, terse.assign(wording="b"), terse.assign(wording="c")])

    def sets(table, **options):
        return shotstats.power(table, baseline="plain", effect=0.06, **options).rows.sets[0]

    assert sets(three) == sets(frame, alpha=0.05 / 3) > sets(frame) == sets(three, comparisons=1)


def test_given_sets_give_back_the_planned_power_and_effect():
    frame = answers(orders=1)
    planned = shotstats.power(frame, baseline="plain", effect=0.05).rows.iloc[0]
    given = shotstats.power(frame, baseline="plain", effect=0.05, sets=int(planned.sets)).rows
    assert given.power[0] == planned.power
    assert given.detectable[0] == pytest.approx(0.05, rel=0.03)
    no_goal = shotstats.power(frame, baseline="plain", sets=int(planned.sets))
    assert no_goal.to_dict()["plans"][0]["power"] is None  # never the observed effect's
    assert "either way, 80% of the time" in " ".join(no_goal.text.split())


def test_too_few_items_are_named_and_its_remedy_works():
    frame = answers()
    output = shotstats.power(frame, baseline="plain", effect=0.01)
    (row,) = output.to_dict()["plans"]
    assert (row["sets"], row["obstacle"]) == (None, "items")
    assert re.search("more sets alone .*, because 80 items (are|may be) too few", output.text)
    again = shotstats.power(frame, baseline="plain", effect=0.01, items=row["items_needed"])
    assert again.rows.sets[0] == row["sets_needed"]


def test_the_shared_pilot_is_planned_above_what_its_lme4_variances_need(data):
    fits = json.loads((data / "pilot/lme4.json").read_text())["balanced"]
    asked = {"baseline": "plain", "effect": 0.05, "comparisons": 1}
    rows = shotstats.power(data / "pilot/balanced.csv", **asked).rows.set_index("level")
    for fit in fits:
        v = fit["variance"]
        per_set = v["set"] + v["set:order"] / 2 + (v["set:item"] + v["Residual"] / 2) / 200
        sets = np.arange(10, 200)
        reach = (1 + 6 / (sets + 10)) * stats.t.isf(0.025, sets - 1) + stats.t.isf(0.2, sets - 1)
        by_t = sets[np.argmax(reach * np.sqrt(per_set / sets + v["item"] / 200) <= 0.05)]
        row = rows.loc[fit["level"]]
        assert row.sets_low <= by_t <= row.sets


def test_holes_change_the_plan_little():
    frame = answers(sets=30)
    tables = frame, frame.sample(frac=0.9, random_state=0)
    whole, holed = (shotstats.power(t, baseline="plain", effect=0.05).rows.iloc[0] for t in tables)
    assert holed["items"] == 80
    assert holed.sets == pytest.approx(whole.sets, rel=0.3)


def test_zero_shot_unpaired_and_win_tables_are_sized_in_items():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(2, 4000))
    frame = pd.DataFrame({"wording": np.repeat(["a", "b"], 4000), "score": scores.ravel()})
    for table in (frame, frame.assign(item=np.tile(np.arange(4000), 2))):
        (row,) = shotstats.power(table, baseline="a", outcome="score", effect=0.2).to_dict()[
            "plans"
        ]
        assert row["sets"] is None
        assert row["items"] == pytest.approx(2 * (2.8 / 0.2) ** 2, rel=0.06)
    wins = pd.DataFrame({"wording": "new", "win": [0, 1] * 300})
    assert shotstats.power(wins, outcome="win", effect=0.05).rows["items"][0] == pytest.approx(
        785 * np.exp(2 / 599) + 2, abs=5
    )


@settings(max_examples=25)
@given(
    st.tuples(st.integers(1, 4), st.integers(1, 2), st.integers(1, 6)),
    st.sampled_from([0, 0.05, 0.5]),
    st.sampled_from(["effect", "half_width", "margin"]),
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_small_table_gets_a_size_that_meets_the_goal_or_a_reason(shape, rate, goal):
    cells = pd.DataFrame(np.indices(shape).reshape(3, -1).T, columns=["set", "order", "item"])
    rng = np.random.default_rng(0)
    sides = (cells.assign(wording=w, correct=1 * (rng.random(len(cells)) < rate)) for w in "ab")
    (row,) = shotstats.power(pd.concat(sides), baseline="a", **{goal: 0.3}).to_dict()["plans"]
    assert (row["sets"] is None) == (row["obstacle"] is not None)
    if row["sets"]:
        assert row["half_width"] <= 0.3 if goal == "half_width" else row["power"] > 0.7999


def test_plans_with_no_pilot(cli):
    def row(*arguments):
        return json.loads(cli("power", *arguments, "--json").out)["plans"][0]

    assert row("--rate", "85%", "--half-width", 0.03)["items"] == 545
    assert row("--rate", 0.5, "--items", 9604)["half_width"] == pytest.approx(0.01, rel=1e-4)
    assert row("--discordance", 1 / 9 + 0.03**2, "--effect", 0.03)["items"] == 971
    found = row("--sd-set", 5, "--sd-residual", 30, "--items", 100, "--effect", 2)
    normal = (25 + 900 / 100) * (2.8 / 2) ** 2
    assert normal < found["sets_low"] == found["sets"] == found["sets_high"] < 1.2 * normal


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ("", "This pilot could detect an effect of 0.0"),
        ("--effect 2", "--effect 2%"),
        ("--effect 0", "other than zero"),
        ("--effect nan", "other than zero"),
        ("--effect 0.02 --margin 0.02", "one at a time"),
        ("--effect 0.02 --power 80", "0.8 or 80%"),
        ("--margin 0.02 --power 0.95", "Lower --power"),
        ("--half-width 0.02 --either-sign", "has no sign"),
        ("--sets 1", "from 2 to"),
        ("--effect 0.02 --comparisons 0", "--comparisons is 0"),
        ("--effect 0.02 --phrases 8", "--sd-phrase"),
        ("--effect 0.02 --items 10 --items-per-set 20", "cannot exceed"),
        ("--effect 0.02 --these-items --items 500", "how items vary"),
        ("--effect 0.02 --budget 30", "with its unit"),
        ("--effect 0.02 --budget 30min", "one run folder"),
        ("--effect 0.02 --write next.txt", ".toml"),
        ("--effect 0.02 --sd-set 0.05", "one of these"),
    ],
)
def test_mistakes_with_a_pilot_name_the_remedy(cli, pilot, arguments, remedy):
    done = cli("power", *pilot, *arguments.split())
    assert (done.status, done.out) == (2, "")
    assert remedy in done.err


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ("--effect 0.02", "one of these"),
        ("--rate 85 --half-width 0.03", "between 0 and 1"),
        ("--rate 0.99 --effect 0.02", "not between 0 and 1"),
        ("--rate 0.5 --margin 0.02", "--half-width"),
        ("--discordance 0.01 --effect 0.02", "Raise --discordance"),
        ("--sd-set 0 --effect 0.02", "above zero"),
        ("--sd-set -1 --effect 0.02", "0.05 or 5%"),
        ("--sd-set 0.1 --sd-item 0.1 --effect 0.02", "--items 200"),
        ("--sd-item 0.1 --effect 0.02 --sets 10", "--sd-set"),
        ("--sd-set 0.1 --effect 0.02 --write next.toml", "run folder"),
    ],
)
def test_mistakes_with_no_pilot_name_the_remedy(cli, arguments, remedy):
    done = cli("power", *arguments.split())
    assert done.status == 2
    assert remedy in done.err


def test_names_stay_text_and_a_figure_replaces_nothing_unasked(tmp_path):
    frame, path = answers(orders=1, name="$\\bad{ \x1b[2J"), tmp_path / "my figures" / "power.svg"
    output = shotstats.power(frame, baseline="plain", effect=0.05, figure=path)
    assert "\x1b" not in output.text
    assert path.read_text().startswith("<?xml")
    (plan,) = output.result.plans
    assert np.diff([*plan.curve.values()]).min() > -0.02
    assert plan.curve[plan.planned.size.sets] >= 0.8
    with pytest.raises(shotstats.ShotstatsError, match="--overwrite"):
        shotstats.power(frame, baseline="plain", effect=0.05, figure=path)


def test_a_written_study_runs_on_fresh_sets_at_the_cost_that_was_given(cli, run, tmp_path):
    path = tmp_path / "next" / "study.toml"
    done = cli("power", *run, "--half-width", 5, "--write", path, "--json")
    best = json.loads(done.out)["best"]
    old, new = RunFolder(run[0]).saved.plan, make_schedule(load_study(path))
    assert new.study.variants == old.study.variants
    assert (new.study.design.sets, new.study.shots) == (best["sets"], [0, 2])
    assert {len(new.shares[each.share]) for each in new.prompts if each.shots} == {best["items"]}
    assert [each.examples for each in new.prompts[: len(old.prompts)]] != [
        each.examples for each in old.prompts
    ]
    shotstats.score(path, tmp_path / "second")
    (timing,) = RunFolder(tmp_path / "second").manifest().timings
    assert best["tokens"] == pytest.approx(timing.tokens, rel=0.15)
    before = path.read_bytes()
    assert cli("power", *run, "--sets", 20, "--write", path).status == 2
    assert path.read_bytes() == before
    assert cli("power", *run, "--sets", 20, "--write", path, "--overwrite").status == 0
    assert load_study(path).design.sets == 20


def test_a_budget_is_kept_and_what_cannot_run_is_not_written(cli, run, tmp_path):
    found = json.loads(cli("power", *run, "--budget", "1.5 MIN", "--json").out)
    assert 0 < found["best"]["minutes"] <= 1.5
    assert found["plans"][-1]["sets"] == found["best"]["sets"]
    assert "Raise --budget" in cli("power", *run, "--budget", "1ms").err
    path = tmp_path / "next.toml"
    assert "12 items" in cli("power", *run, "--effect", 1e-4, "--write", path).err
    assert "balanced sets" in cli("power", *run, "--sets", 500, "--write", path).err
    assert "only 2 orders" in cli("power", *run, "--sets", 10, "--orders", 3).err
    shutil.move(tmp_path / "items.csv", tmp_path / "moved.csv")
    assert cli("power", *run, "--half-width", 5).status == 0
    assert "no data file" in cli("power", *run, "--half-width", 5, "--write", path).err
    assert not path.exists()


def test_a_run_is_priced_over_its_paraphrases_and_written_with_those_in_hand(
    small_model, write_study, tmp_path
):
    wordings = {name: [f"{name} {word}." for word in "abcdefghijkl"] for name in ("plain", "kind")}
    study = write_study(small_model, wordings=wordings, design={"shots": 2, "sets": 4})
    shotstats.score(study, tmp_path / "run")
    asked = {"outcome": "log_odds", "half_width": 50}
    output = shotstats.power(tmp_path / "run", **asked, write=tmp_path / "next.toml")
    best = output.to_dict()["best"]
    size = {"sets": best["sets"], "items_per_set" if best["own_items"] else "items": best["items"]}
    five, kept = (
        shotstats.power(tmp_path / "run", **asked, **size, phrases=n).to_dict()["best"]["tokens"]
        for n in (5, None)
    )
    assert best["phrases"] == 5
    assert best["tokens"] == five < kept / 2
    written = load_study(tmp_path / "next.toml").variants
    assert written["kind"].instruction == wordings["kind"][:5]
    assert "--until-decided" in output.text
    with pytest.raises(shotstats.ShotstatsError, match="only the 12 paraphrases"):
        shotstats.power(tmp_path / "run", **asked, phrases=13, write=tmp_path / "more.toml")


def told(frame, **options):
    inputs = prepare([frame], baseline="plain", **options)
    compared = compare_of(inputs).result
    plans = plan_for_report(inputs.table, compared, leader(compared), seed=0)
    assert power_section(plans).blocks
    return settle_sentence(plans, compared), plans


def test_the_report_says_what_would_settle_the_unresolved():
    frame = answers(orders=1)
    need = shotstats.power(frame, baseline="plain", effect=0.06, either_sign=True).rows.sets[0]
    wanted = f"To detect a difference of 6.0 points, plan on {need} sets and 80 items."
    assert told(frame, margin=0.06)[0] == wanted
    assert "would not help, because 80 items are too few" in told(frame, margin=0.002)[0]
    assert "at least 10 sets" in told(frame[frame.set == 0], margin=0.01)[0]
    decided = frame.assign(correct=frame.correct * (frame.wording == "plain"))
    assert told(decided, margin=0.01)[0] == told(decided)[0] == ""


def test_with_no_margin_the_report_plans_nothing_and_asks_for_one():
    frame = answers(orders=1)
    sentence, plans = told(frame)
    (found,) = shotstats.compare(frame, baseline="plain").result.comparisons
    assert not plans.plans
    power = stats.nct.sf(
        stats.t.isf(0.025, found.test_df), found.test_df, plans.detectable / found.test_se
    )
    assert power == pytest.approx(0.8, abs=0.01)
    assert f"about {100 * plans.detectable:.1f} points" in sentence
    assert "--margin" in sentence


def test_of_many_wordings_the_report_plans_for_the_leader():
    frame = answers(orders=1)
    terse = frame[frame.wording == "terse"]
    others = (
        terse.assign(wording=k, correct=terse.correct | (k == "c") & (terse.item < 2))
        for k in "abcde"
    )
    sentence, plans = told(pd.concat([frame, *others]), margin=0.03)
    assert ([each.pilot.level for each in plans.plans], plans.goal.comparisons) == (["c"], 6)
    assert 'for "c"' in sentence


def test_the_figure_gives_each_count_once():
    frame = answers(sets=1, orders=1, items=300).assign(judge=0).drop(columns=["set", "order"])
    rng = np.random.default_rng(0)
    noisy = (frame.correct + rng.normal(0, 0.1) * (frame.wording == "terse") for _ in range(6))
    judged = pd.concat(frame.assign(judge=k, correct=each) for k, each in enumerate(noisy))
    (label,) = plot_power(told(judged, margin=0.02)[1]).texts
    assert re.fullmatch(r"terse\n[\d,]+ items, [\d,]+ judges", label.get_text())


def test_a_plan_loads_neither_torch_nor_matplotlib(pilot):
    code = (
        "import sys, shotstats; shotstats.power(sys.argv[1], baseline='plain', effect=0.05);"
        "print(sorted({'torch', 'matplotlib', 'statsmodels', 'scipy.stats'} & sys.modules.keys()))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, pilot[0]], text=True) == "[]\n"
