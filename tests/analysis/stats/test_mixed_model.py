import logging
import re
from pathlib import Path

import pandas as pd
import pytest

from shotstats import ShotstatsError
from shotstats.analysis.stats import progress
from shotstats.analysis.stats.mixed import ordering
from shotstats.stats import mixed_model

ROWS = pd.read_csv(Path(__file__).parent / "lme4/rows.csv")
FITS = pd.read_csv(Path(__file__).parent / "lme4/fits.csv")


@pytest.mark.parametrize("formula", FITS.formula.unique())
def test_fits_equal_lme4(formula):
    theirs = FITS[FITS.formula == formula]
    fit = mixed_model(formula, ROWS, family="linear" if formula[0] == "y" else "binomial")
    ours = fit.to_frame()
    assert [re.sub(r"\[T\.|\W", "", term) for term in ours.term] == [
        re.sub(r"\W", "", term) for term in theirs.term
    ]
    for column in ("estimate", "se", "df"):
        assert ours[column].tolist() == pytest.approx(theirs[column].tolist(), rel=1e-3)
    assert fit.loglik == pytest.approx(theirs.loglik.iloc[0], abs=1e-4)


def test_units_origins_names_and_row_order_change_nothing():
    plain = mixed_model("y ~ x + g + (1|a/b)", ROWS).to_frame()[1:]
    rows = ROWS.assign(
        x=ROWS.x * 1e3 + 1.7e9, y=ROWS.y * 1e-6, g=pd.Categorical(ROWS.g, [*"pqrs"])
    ).rename(columns={"a": "my (a|b)"})
    rows = rows.sample(frac=1, random_state=0).set_axis([0] * len(rows))
    moved = mixed_model("y ~ ( 1 | `my (a|b)` / b ) + x + g", rows).to_frame()[1:]
    assert moved.estimate.tolist() == pytest.approx(plain.estimate * [1e-9, 1e-6, 1e-6], 1e-6, 0)
    assert moved.df.tolist() == pytest.approx(plain.df, rel=1e-4)


def test_nullable_columns_transforms_and_dotted_names_are_read():
    rows = ROWS.convert_dtypes().rename(columns={"hit": "was.hit"})
    ours = mixed_model("I(y - 1) ~ center(x) + g + was.hit + (1|a)", rows)
    plain = mixed_model("y ~ x + g + hit + (1|a)", ROWS)
    assert ours.estimate[1:] == pytest.approx(plain.estimate[1:])


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ x + (1|aa)", "no column 'aa'. Did you mean 'a'"),
        ("y ~ xx + (1|a)", "no column 'xx'"),
        ("y ~ x + (x|a)", "Random slopes"),
        ("y ~ (1 + x || a)", "Random slopes"),
        ("y ~ x * (1|a)", "on its own"),
        ("y ~ x - (1|a)", "on its own"),
        ("y ~ x + 1|a", "not a random intercept"),
        ("y ~ (1|a + b)", "joined by"),
        ("y ~ x + (1|a", "brackets"),
        ("y ~ x", "no random term"),
        ("x + (1|a)", "must have the form"),
        ("y ~ 0 + (1|a)", "no fixed effect"),
        ("g ~ (1|a)", "one column of numbers"),
        ("y - x ~ (1|a)", "within I"),
        ("y ~ center(gap) + (1|a)", "'gap' has 1 missing value"),
        ("y ~ gap + (1|a)", "'gap' has 1 missing value"),
        ("y ~ (1|gap)", "'gap' has 1 missing value"),
        ("y ~ np.log(hit) + (1|a)", "infinite"),
        ("y ~ nothing(x) + (1|a)", "nothing"),
        ("y ~ x + I(2 * x) + (1|a)", r"determine the fixed effects 'x', 'I\(2 \* x\)':"),
        ("y ~ g + I(g == 'q') + (1|a)", "cannot determine"),
        ("y ~ one + (1|a)", "'Intercept', 'one'"),
        ("y ~ (1|one)", "only one level"),
        ("y ~ (1|id)", "a level for each row"),
        ("y ~ g + (1|g)", "not both"),
        ("y ~ (1|a/one)", "alike"),
        ("one ~ (1|a)", "nothing is left to vary"),
    ],
)
def test_nothing_is_dropped_silently(formula, message):
    rows = ROWS.assign(gap=ROWS.x.where(ROWS.index > 0), one=1, id=ROWS.index)
    with pytest.raises(ShotstatsError, match=message):
        mixed_model(formula, rows)


@pytest.mark.parametrize(
    ("outcome", "message"),
    [
        (ROWS.b, "These are '1', '2', '3'"),
        (ROWS.x > 0, "separate"),
        (ROWS.hit * (ROWS.g != "q"), "separate"),
        (ROWS.c > 12, "separate"),
    ],
)
def test_odds_with_no_estimate_are_refused(outcome, message):
    with pytest.raises(ShotstatsError, match=message):
        mixed_model("hit ~ x + g + (1|c)", ROWS.assign(hit=outcome), family="logistic")


def test_a_model_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(ordering, "MOST_NUMBERS", 100)
    with pytest.raises(ShotstatsError, match="the limit is 100"):
        mixed_model("y ~ (1|a) + (1|c)", ROWS)


def test_only_a_slow_fit_shows_progress(monkeypatch, caplog):
    caplog.set_level(logging.INFO, "shotstats")
    for seconds in (1e9, 0):
        monkeypatch.setattr(progress, "_FIRST_SECONDS", seconds)
        mixed_model("y ~ (1|a)", ROWS)
    assert caplog.messages[0] == "Fitting a linear mixed model to 600 rows: step 1"
    assert caplog.messages.count(caplog.messages[0]) == 1
