import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import shotstats
from shotstats.analysis.diagnostics.answers import answer_shares
from shotstats.analysis.diagnostics.ranking import ranking
from shotstats.analysis.question import Question
from shotstats.design.factors import DEFAULT_DESIGN, Factor

FIELDS = {"level", "baseline", "estimate", "se", "df", "low", "high", "pvalue", "pvalue_adjusted"}
FIELDS |= {"verdict", "wins", "losses", "ties", "sign_pvalue"}
HOSTILE = 'a "b"\\n"); quit(status = 3) # {x} é'


@pytest.fixture
def frame():
    """Two models by two wordings by 10 sets by 2 orders by 30 items; "terse" helps "large"."""
    rng = np.random.default_rng(0)
    levels = {"model": ["large", "small"], "wording": ["plain", "terse"]}
    levels |= {"set": range(10), "order": range(2), "item": range(30)}
    frame = pd.MultiIndex.from_product(levels.values(), names=list(levels)).to_frame(index=False)
    chance = 0.3 + frame.set / 50 + frame.item / 100
    chance += 0.25 * ((frame.model == "large") & (frame.wording == "terse"))
    return frame.assign(correct=1 * (rng.random(len(frame)) < chance))


@pytest.fixture
def path(frame, tmp_path):
    frame.to_csv(path := tmp_path / "my table.csv", index=False)
    return path


def test_command_prints_what_the_function_returns(cli, path):
    output = shotstats.compare(path, baseline="plain")
    assert cli("compare", path, "--baseline", "plain").out == f"{output}\n"
    rows = json.loads(cli("compare", path, "--baseline", "plain", "--json").out)["comparisons"]
    assert rows == output.to_frame().to_dict("records")
    assert rows[0].keys() >= FIELDS
    assert [row["verdict"] for row in rows] == ["better", "inconclusive"]


def test_no_baseline_lists_the_levels(cli, path):
    result = cli("compare", path)
    assert result.status == 2
    assert "'plain', 'terse'" in result.err
    assert cli("compare", path, "--all-pairs").status == 0


def test_lower_is_better_turns_the_verdict(cli, path):
    out = cli("compare", path, "--baseline", "plain", "--lower-is-better", "--json").out
    assert json.loads(out)["comparisons"][0]["verdict"] == "worse"


def test_models_and_calibration_can_be_the_factor(frame):
    models = shotstats.compare(frame, factor="model", baseline="small").to_frame()
    assert list(models.verdict) == ["inconclusive", "better"]
    calibrated = shotstats.compare(frame.assign(correct_calibrated=1), factor="calibration")
    assert set(calibrated.to_frame().verdict) == {"better"}


def test_across_models_finds_the_one_that_gains(cli, path):
    output = shotstats.compare(path, baseline="plain", across="Model")
    (row,) = output.to_dict()["across"]
    assert row["estimate"] == pytest.approx(np.diff(output.to_frame().estimate)[0])
    assert '"plain" differs between model large and small' in output.text


def test_joint_gives_odds_ratios_and_a_budget(cli, path):
    out = cli("compare", path, "--baseline", "plain", "--joint", "--json").out
    large, _ = json.loads(out)["joint"]
    assert large["omnibus"]["pvalue"] < 0.001
    assert large["logistic"]["effects"][0]["odds_ratio_low"] > 1
    assert [share["source"] for share in large["budget"]][:4] == ["wording", "set", "order", "item"]


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_r_script_refits_the_same_models(frame, tmp_path):
    if subprocess.run(["Rscript", "-e", "library(lmerTest)"], capture_output=True).returncode:
        pytest.skip("lmerTest is not installed")
    rows = frame.query("model == 'large' and set < 5").sample(frac=0.8, random_state=0)
    script = tmp_path / "my folder" / "refit.R"
    output = shotstats.compare(
        rows.replace({"terse": HOSTILE}), baseline="plain", joint=True, r_script=script
    )
    printed = subprocess.run(["Rscript", script], capture_output=True, text=True, check=True).stdout
    theirs = re.search(r"\(Intercept\) +(\S+) +(\S+)", printed).groups()
    each = output.result.comparisons[0]
    assert list(map(float, theirs)) == pytest.approx([each.estimate, each.se], rel=1e-3)
    assert printed.count("(Intercept) ") > 3
    assert "z value" in printed


@pytest.mark.parametrize("name", ["my table.csv", "mine.R"])
def test_r_script_replaces_no_file(cli, path, name):
    (path.parent / "mine.R").write_text("mine")
    before = (path.parent / name).read_bytes()
    assert cli("compare", path, "--baseline", "plain", "--r-script", path.parent / name).status == 2
    assert (path.parent / name).read_bytes() == before


def test_compare_loads_nothing_that_it_does_not_use(path):
    code = (
        "import sys, shotstats; shotstats.compare(sys.argv[1], baseline='plain');"
        "print([*{'torch', 'matplotlib', 'statsmodels', 'scipy.stats', 'pydantic'}"
        " & {*sys.modules}])"
    )
    assert subprocess.check_output([sys.executable, "-c", code, path], text=True) == "[]\n"


def test_the_result_holds_the_joint_models_and_the_changes(frame):
    output = shotstats.compare(frame, baseline="plain", joint=True, across="model")
    shown, result = output.to_dict(), output.result
    assert [each.omnibus.f for each in result.joints] == [j["omnibus"]["f"] for j in shown["joint"]]
    assert result.across["model"].comparisons[0].estimate == shown["across"][0]["estimate"]


def test_the_terminal_does_not_import_matplotlib(path):
    program = (
        "import sys, shotstats; table = sys.argv[1]\n"
        "print(shotstats.compare(table, baseline='plain', across='model'))\n"
        "print(shotstats.summary(table))\n"
        "assert 'matplotlib' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program, path], check=True, capture_output=True)


def test_a_declared_factor_reaches_the_summary_and_the_diagnostics():
    rng = np.random.default_rng(0)
    levels = {"wording": ["a", "b"], "persona": range(3), "item": range(20)}
    frame = pd.MultiIndex.from_product(levels.values(), names=list(levels)).to_frame(index=False)
    frame["label"], frame["log_odds"] = np.where(frame.item % 2, "x", "y"), rng.normal(size=120)
    frame["correct"] = 1 * (frame.log_odds > 0)
    frame["prediction"] = np.where(frame.correct == frame.item % 2, "x", "y")
    persona = Factor("persona", "persona")
    header = shotstats.summary(frame, declare=[persona]).text.splitlines()[2]
    assert header.split()[-3:] == ["items", "personas", "interval"]
    question = Question(baseline="a", design=DEFAULT_DESIGN.declare(persona))
    assert answer_shares(frame, question)[0].n_prompts == 3
    assert "persona" in ranking(frame, question).auc.comparisons[0].scope.sampled
