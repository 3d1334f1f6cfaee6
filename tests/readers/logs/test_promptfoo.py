import json

import pandas as pd
import pytest

from shotstats import summary


def result(test, column, success, **more):
    row = {"testIdx": test, "promptIdx": column, "success": success, "vars": {"n": test}}
    return row | {"prompt": {"label": "p"}, "provider": {"id": f"m{column}"}} | more


@pytest.mark.parametrize("suffix", ["json", "jsonl", "csv"])
def test_real_results_give_the_totals_that_promptfoo_printed(real, read, suffix):
    path = real / f"promptfoo/results.{suffix}"
    found = read(path)
    assert "2 errors among 14 results, counted as missing; 6 passed and 6 failed" in found.notes
    assert found.means == pytest.approx({"short": 2 / 6, "long": 4 / 6})
    assert read(path, outcome="score").means == pytest.approx({"short": 4 / 6, "long": 5 / 6})
    assert read(path, outcome="names_it").means == pytest.approx({"short": 2 / 6, "long": 5 / 6})


def test_a_bare_summary_in_any_order_is_checked_against_its_totals(real, write, read):
    bare = json.loads((real / "promptfoo/results.json").read_text())["results"]
    bare["results"].reverse()
    assert "checked against promptfoo's own" in read(write("a.json", bare)).notes
    bare["results"].pop()
    assert "passes 1 of 6, not 2 of 7" in read(write("a.json", bare)).notes


def test_a_failed_assertion_is_not_a_missing_result(write, read):
    graded = {"error": "Expected more", "gradingResult": {"pass": False}}
    rows = [result(0, 0, False, **graded), result(1, 0, False, error="429"), result(2, 0, True)]
    assert read(write("a.json", {"version": 3, "results": rows})).means == {"p": 0.5}


def test_repeats_of_a_test_are_one_item_and_providers_can_be_the_levels(write):
    rows = [result(t, c, bool(c), vars={"n": t // 3}) for t in range(6) for c in range(2)]
    found = summary(write("a.jsonl", rows)).to_frame()
    assert found[["level", "n_items", "n_rows"]].to_numpy().tolist() == [["m0", 2, 6], ["m1", 2, 6]]


def test_version_2_is_read_from_its_table(write, read):
    head = {"vars": ["n"], "prompts": [{"display": "a", "raw": "A"}, {"display": "b", "raw": "B"}]}
    cells = [{"pass": True, "score": 1, "text": "x"}, {"pass": False, "score": 0.5, "text": "y"}]
    table = {"head": head, "body": [{"vars": [str(n)], "outputs": cells} for n in range(2)]}
    rows = [{"success": True, "prompt": {"display": "a"}}]
    wrapped = {"results": {"version": 2, "results": rows, "table": table}, "config": {}}
    assert read(write("a.json", wrapped)).means == {"a": 1, "b": 0}


@pytest.mark.parametrize("heading", ["{}", "[echo] {}", '{{"raw": "x", "display": "{}"}}'])
def test_exports_with_the_result_in_the_cell(write, read, heading):
    cells = {"a": ["[PASS] (1.00)\n\nyes", "[FAIL] (0.50) no"], "b": ["[PASS] ok", "[ERROR] 429"]}
    frame = pd.DataFrame({heading.format(name): column for name, column in cells.items()})
    assert read(write("a.csv", frame.to_csv(index=False))).means == {"a": 0.5, "b": 1}


def test_twin_labels_under_twin_providers(cases, write):
    path = cases / "promptfoo_twin_labels.json"
    lines = write("a.jsonl", json.loads(path.read_text())["results"]["results"][::-1])
    for given in (path, lines):
        rows = summary(given).to_frame()
        assert rows[["model", "level", "estimate"]].to_numpy().tolist() == [
            ["mock:chat", "ask", 0.2],
            ["mock:chat", "ask (2)", 0.4],
            ["mock:chat (2)", "ask", 0.6],
            ["mock:chat (2)", "ask (2)", 0.8],
        ]
