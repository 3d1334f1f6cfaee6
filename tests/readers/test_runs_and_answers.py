"""Tables that shotstats itself wrote: stacked runs, and prompts with their answers filled in."""

import numpy as np
import pandas as pd
import pytest

from shotstats import ShotstatsError, compare, prompts

STUDY = """
models = ["openai-community/gpt2"]
[data]
items = "items.csv"
examples = "pool.csv"
label = "label"
[prompt]
template = "{text} => {label}"
labels = { 0 = "bad", 1 = "good" }
[wordings]
plain = "Classify."
yes_no = { labels = { 0 = "no", 1 = "yes" } }
[design]
shots = [0, 2]
sets = 3
orders = 1
"""


def run(sets, items, wordings=("plain",), text="Classify."):
    """A run's table, in which sets and items are numbered by position and keyed by content."""
    rows = [
        {"model": "m", "shots": 2, "wording": w, "phrase": 0, "set": s, "order": 0, "item": i}
        | {"phrase_key": w, "set_key": one, "order_key": one, "item_key": item}
        | {"prompt_key": f"{text}{w}{one}{item}", "correct": int(one < item)}
        for w in wordings
        for s, one in enumerate(sets)
        for i, item in enumerate(items)
    ]
    return pd.DataFrame(rows)


def test_runs_are_matched_by_content_and_a_prediction_counts_once(read):
    frame = read(run("ab", "xy"), run("cb", "zyx", ("plain", "other"))).frame
    assert len(frame) == 4 + 12 - 2
    assert frame.groupby("set_key")["set"].unique().map(list).to_dict() == {
        "a": [0],
        "b": [1],
        "c": [2],
    }
    assert frame.groupby("item_key")["item"].first().to_dict() == {"x": 0, "y": 1, "z": 2}


def test_one_name_for_two_prompts_is_refused(read):
    with pytest.raises(ShotstatsError, match="different things by 'plain'"):
        read(run("ab", "xy"), run("ab", "xy", text="Label."))
    with pytest.raises(ShotstatsError, match="different things by 'plain'"):
        read(run("ab", "xy"), run("cd", "xy").assign(phrase_key="new"))


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_a_filled_in_prompts_file_is_a_table(write, tmp_path, read, suffix):
    for name in ("items", "pool"):
        write(f"{name}.csv", "text,label\n" + "".join(f"{name} {n},{n % 2}\n" for n in range(8)))
    path = prompts(write("study.toml", STUDY), tmp_path / f"prompts.{suffix}").result
    with pytest.raises(ShotstatsError, match="holds no answers"):
        read(path)
    load, save = {
        "csv": (pd.read_csv, lambda f: f.to_csv(path, index=False)),
        "jsonl": (
            lambda p: pd.read_json(p, lines=True),
            lambda f: f.to_json(path, orient="records", lines=True),
        ),
        "parquet": (pd.read_parquet, lambda f: f.to_parquet(path)),
    }[suffix]
    frame = load(path)
    right = np.where(frame["label"].astype(int) == 1, "Good.", "bad")
    frame["output"] = np.where(frame["wording"] == "plain", right, "Yes")
    frame.loc[frame["item"] == 0, "output"] = [None, ""] * 4  # the second is as it was written
    frame.loc[frame["item"] == 1, "output"] = "I would rather not say."
    save(frame)
    result = compare(path, baseline="plain")
    rows = result.to_frame()
    assert rows["shots"].tolist() == [0, 2]
    assert rows["n_sets"].tolist() == [0, 3]
    assert rows["estimate"].tolist() == pytest.approx([3 / 7 - 6 / 7] * 2)
    assert "8 failed calls among 64" in " ".join(map(str, result.notes))
    assert "8 answers among 64 could not be read" in " ".join(map(str, result.notes))


def test_free_text_is_cut_and_scored_by_the_studys_metric(read):
    outputs = ["10\n\nPassage: more", "\n10", "11", "", "10"]
    frame = pd.DataFrame(
        {"output": outputs, "gold": "10", "stop": '["\\n"]', "metric": "exact_match"}
    )
    found = read(frame.assign(error=["", "", "", "", "timeout"]))
    np.testing.assert_array_equal(found.frame["correct"], [1, 1, 0, 0, np.nan])
