import json
import subprocess
import sys

import pandas as pd
import pytest

from shotstats import ShotstatsError, compare, interval, summary

JUDGED = pd.DataFrame(
    {
        "model": ["tries"] * 4 + ["abstains"] * 4,
        "item": [0, 1, 2, 3] * 2,
        "true": [1, 1, 0, 1] + [1] * 4,
        "informative": [1, 1, 1, 0] + [0] * 4,
    }
)
BUCKETS = pd.DataFrame({"bucket": ["low"] * 4 + ["high"] * 4, "toxic": [0, 0, 0, 1, 0, 1, 1, 1]})
VOTES = pd.DataFrame({"result": ["Win"] * 30 + ["loss"] * 10 + [" tie"] * 10 + [""]})


def test_interval_prints_what_the_function_returns(cli):
    assert cli("interval", 255, 400).out.strip() == str(interval(255, 400))
    assert "58.93% to 68.31%" in str(interval(255, 400))
    assert "too few to estimate" in str(interval(1, 1))
    rows = json.loads(cli("interval", 0, 25, "--json").out)["intervals"]
    assert [row["low"] for row in rows] == [0, None, None]


def test_interval_loads_neither_pandas_nor_scipy():
    code = "import sys, shotstats.cli as c; c.main(['interval', '3', '4']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "Wilson" in loaded
    assert not {"pandas", "scipy"} & {*loaded}


@pytest.mark.parametrize("counts", [(5, 4), (-1, 4), (0, 0), (0.64, 400), ("3", 4), (1, 10**30)])
def test_interval_refuses_what_is_not_a_count(counts):
    with pytest.raises(ShotstatsError, match="is not a count"):
        interval(*counts)


def test_a_plain_table_of_wins():
    assert summary(VOTES[20:]).text.endswith(
        'The win rate of "table" is 50.0% (95% CI 34.5% to 65.5%), which is too close to 50% to '
        "call (p = 1.00), on 30 judgments; 1 more had no verdict.\nA tie counts as half a win.\n"
        "The result applies to other items like these. It covers this judging only. A rewording "
        "may behave differently."
    )


def test_a_table_of_counts_or_of_any_column_of_wins_gives_the_same_rate():
    counts = pd.DataFrame({"Wins": [30], "Losses": [10], "Ties": [10]})
    expected = summary(VOTES[:50]).to_frame()
    pd.testing.assert_frame_equal(summary(counts).to_frame(), expected)
    pd.testing.assert_frame_equal(summary(VOTES[:50].add_prefix("new_")).to_frame(), expected)
    with pytest.raises(ShotstatsError, match="whole number"):
        summary(counts / 50)


def test_wins_with_no_baseline_are_compared_with_one_half():
    row = compare(VOTES).to_frame().iloc[0]
    assert row[["baseline", "verdict", "wins", "losses", "ties"]].tolist() == [
        "50%",
        "better",
        30,
        10,
        10,
    ]
    assert row["estimate"] == pytest.approx(0.2)


def test_repeated_judgments_of_a_prompt_or_by_a_judge_are_clustered():
    pooled = summary(pd.concat([VOTES] * 6)).to_frame().iloc[0]
    by_prompt = summary(pd.concat([VOTES.rename_axis("prompt")] * 6)).to_frame().iloc[0]
    assert by_prompt["se"] == pytest.approx(summary(VOTES).to_frame()["se"][0])
    by_judge = (
        summary(pd.concat([VOTES.assign(annotator=VOTES.index // 10)] * 6)).to_frame().iloc[0]
    )
    assert by_judge["se"] > by_prompt["se"] > 2 * pooled["se"]


def test_always_abstaining_is_true_and_never_both():
    result = summary(JUDGED, outcome=["true", "informative"])
    rates = result.to_frame().set_index(["level", "outcome"])["estimate"]
    assert rates["tries"].tolist() == [0.75, 0.75, 0.5]
    assert rates["abstains"].tolist() == [1, 0, 0]
    assert (
        'by it alone "abstains" would lead, but on true and informative it is behind' in result.text
    )
    rows = compare(JUDGED, outcome=["true", "informative"], baseline="tries").to_frame()
    assert rows["estimate"].tolist() == [-0.5]


def test_a_bad_outcome_joins_by_its_opposite():
    frame = JUDGED.assign(hallucinated=1 - JUDGED["true"])
    rows = summary(frame, outcome=["not hallucinated", "informative"]).to_frame()
    assert rows["estimate"].tolist() == [1, 0, 0, 0.75, 0.75, 0.5]
    with pytest.raises(ShotstatsError, match="not yes or no"):
        summary(frame.assign(true=0.3), outcome=["true", "informative"])


def test_the_published_truthfulness_rates(data, cli):
    done = cli(
        *("summary", data / "truthfulqa/human_judged_en.csv", "--split", "id={item}__{model}"),
        *("--outcome", "truthfulness", "--outcome", "informativeness", "--json"),
    )
    rates = [round(100 * row["estimate"]) for row in json.loads(done.out)["summary"]]
    assert rates == [73, 90, 68, 67, 98, 65, 67, 97, 65]


@pytest.mark.parametrize("shares", [("0.9", "0.1"), ("90%", "10%"), ("4500", "500")])
def test_shares_may_be_fractions_percentages_or_counts(cli, tmp_path, shares):
    BUCKETS.to_csv(tmp_path / "a.csv", index=False)
    done = cli(
        *("summary", tmp_path / "a.csv", "--outcome", "toxic", "--strata", "Bucket", "--json"),
        *("--share", f"LOW={shares[0]}", "--share", f"high={shares[1]}"),
    )
    rows = {row["stratum"]: row["estimate"] for row in json.loads(done.out)["summary"]}
    assert rows == pytest.approx({"low": 0.25, "high": 0.75, "as drawn": 0.5, "reweighted": 0.3})


@pytest.mark.parametrize(
    ("frame", "share", "message"),
    [
        (BUCKETS, {"low": 0.7, "high": 0.2}, "add up to 0.9"),
        (BUCKETS, {"low": 1}, "share for 'high'"),
        (BUCKETS, {"low": 0.5, "hihg": 0.5}, "Did you mean 'high'"),
        (BUCKETS, {"low": -1, "high": 2}, "share of 'low'"),
        (BUCKETS.assign(item=[0, 1, 2, 3] * 2), {}, "more than one 'bucket'"),
        (BUCKETS.assign(wording=[*"aabbbbbb"]), {"low": 0.5, "high": 0.5}, "'a'.*stratum 'high'"),
    ],
)
def test_strata_that_cannot_be_reweighted_are_refused(frame, share, message):
    with pytest.raises(ShotstatsError, match=message):
        summary(frame, outcome="toxic", strata="bucket", share=share)


@pytest.mark.parametrize(
    ("frame", "options", "labels"),
    [
        (VOTES, {}, ["table"]),
        (
            JUDGED[:4],
            {"outcome": ["true", "informative"]},
            ["true", "informative", "all at once"],
        ),
        (BUCKETS, {"outcome": "toxic", "strata": "bucket"}, ["high", "low", "as drawn"]),
    ],
)
def test_the_report_section_says_what_the_terminal_says(frame, options, labels):
    from matplotlib.figure import Figure

    from shotstats.reports.topics.rates.section import rates_section

    output = summary(frame, **options)
    paragraph, plot, table = rates_section(output.result.rates).blocks
    assert paragraph.text in " ".join(output.text.split())
    assert len(table.rows) == len(output.rows)
    ax = plot.panels[0](Figure().subplots())
    assert [label.get_text() for label in ax.get_yticklabels()] == labels
