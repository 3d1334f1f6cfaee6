"""`power` prices the next study from a hosted run's rows."""

import pandas as pd
import pytest

import shotstats
from shotstats import ShotstatsError

PRICES = {"mock:m": {"input": 100.0, "output": 400.0}}


def test_a_study_planned_within_dollars_costs_what_was_said(serve, tickets, run, tmp_path):
    serve()
    shotstats.score(tickets(60, prices=PRICES, design={"items": 24}), run)
    spent = pd.read_parquet(run / "predictions.parquet")["cost"].sum()
    path = tmp_path / "next.toml"
    found = shotstats.power(run, baseline="a", budget=f"${2 * spent:.6f}", write=path).to_dict()
    assert 1.9 * spent < found["best"]["dollars"] < 2.001 * spent
    assert found["plans"][0]["dollars"] == pytest.approx(found["best"]["dollars"])
    shotstats.score(path, tmp_path / "second")
    second = pd.read_parquet(tmp_path / "second" / "predictions.parquet")
    assert second["cost"].sum() == pytest.approx(found["best"]["dollars"], rel=0.05)
    tokens = second[["input_tokens", "output_tokens"]].sum().sum()
    assert tokens == pytest.approx(found["best"]["tokens"], rel=0.05)
    with pytest.raises(ShotstatsError, match=r"costs \$.*Raise --budget"):
        shotstats.power(run, baseline="a", budget="$0.000001")


def test_a_run_with_no_prices_is_planned_without_dollars(serve, tickets, run):
    serve()
    shotstats.score(tickets(30), run)
    (plan,) = shotstats.power(run, baseline="a", effect=0.4).to_dict()["plans"]
    assert (plan["obstacle"], plan["dollars"]) == (None, None)
    with pytest.raises(ShotstatsError, match=r"\[prices\]"):
        shotstats.power(run, baseline="a", budget="$5")


def test_a_study_planned_from_turns_costs_what_was_said(serve, tickets, run, tmp_path):
    serve()
    asks = [f"Ticket {n}:" for n in range(5)]
    systems = {"a": "Sort it.", "b": "Be careful."}
    wordings = {name: {"system": text, "instruction": asks} for name, text in systems.items()}
    study = tickets(60, prices=PRICES, wordings=wordings)
    shotstats.score(study, run, until_decided=True, margin=0.5, budget="80calls")
    path = tmp_path / "next.toml"
    found = shotstats.power(run, baseline="a", effect=0.4, items=20, write=path).to_dict()
    assert [each["kind"] for each in found["designs"]] == ["planned"]
    hopeless = shotstats.power(run, baseline="a", effect=0.001).text
    assert "No design meets" in hopeless
    assert "items in all" not in hopeless
    shotstats.score(path, tmp_path / "second")
    spent = pd.read_parquet(tmp_path / "second" / "predictions.parquet")["cost"].sum()
    assert spent == pytest.approx(found["best"]["dollars"], rel=0.05)
