"""Invented inputs for `benchmarks.commands`.

Each function writes its files in the current folder and returns their names. ``k`` is 1 for a
small input, and the rows grow in proportion to it.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import tomlkit

import shotstats


def crossed(**sizes):
    """Every cell of a design, with an effect of each factor and of its crossing with wordings."""
    rng = np.random.default_rng(7)
    codes = np.indices(sizes.values()).reshape(len(sizes), -1)
    frame = pd.DataFrame(dict(zip(sizes, codes, strict=True)))
    odds = 0.15 * codes[0] / (sizes["wording"] - 1) + rng.logistic(size=len(frame))
    for name, n in list(sizes.items())[1:]:
        odds += rng.normal(0, 1.2 if name == "item" else 0.3, n)[frame[name]]
        odds += rng.normal(0, 0.15, (sizes["wording"], n))[codes[0], frame[name]]
    return frame.assign(wording="w" + frame["wording"].astype(str), correct=1 * (odds > 0))


def draws(frame):
    return np.random.default_rng(8).random(len(frame))


def csv(frame):
    frame.to_csv("table.csv", index=False)
    return ["table.csv"]


def written(name, content):
    (path := Path(name)).parent.mkdir(parents=True, exist_ok=True)
    lines = content if path.suffix == ".jsonl" else [content]
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return name


def _sets(k):
    return crossed(wording=3, set=12 * round(k**0.5), order=2, item=40 * round(k**0.5))


def sets(k):
    return csv(_sets(k))


def parquet(k):
    _sets(9 * k).to_parquet("table.parquet")
    return ["table.parquet"]


def fewer_sets(k):
    return sets(k**0.5)


def holes(k):
    frame = _sets(k / 4 + 1)
    return csv(frame.assign(correct=frame["correct"].mask(draws(frame) < 0.07)))


def rotation(k):
    """Each set has its own items, and one of seven paraphrases."""
    frame = crossed(wording=2, set=90 * k, item=11)
    phrase = frame["set"] % 7 * (frame["wording"] != "w0")
    return csv(frame.assign(item=frame["item"] + 11 * frame["set"], phrase=phrase))


def clusters(k):
    frame = crossed(wording=2, cluster=120 * k, item=13)
    return csv(frame[frame["item"] <= frame["cluster"] * 5 % 13])


def judges(k):
    return csv(crossed(wording=2, judge=3, item=350 * k))


def tasks(k):
    return csv(crossed(wording=2, task=8 * k, item=130))


def models(k):
    return csv(crossed(wording=2, model=3, set=9, item=45 * k))


def levels(k):
    """At most as many as make 50,000 pairs, which is the limit."""
    return csv(crossed(wording=min(9 * k, 316), item=230))


def checked(k):
    frame = crossed(wording=2, item=900 * k)
    trusted = frame["correct"].mask(draws(frame) < 0.12, 1 - frame["correct"])
    return csv(frame.assign(trusted=trusted.where(frame["item"] % 6 == 0)))


def strata(k):
    frame = crossed(wording=2, item=1100 * k)
    return csv(frame.assign(bucket=np.where(frame["item"] % 3, "easy", "hard")))


def _answers(k, right, wrong):
    frame = crossed(wording=4, item=260 * k)
    rows = enumerate(zip(frame["item"], frame.pop("correct"), strict=True))
    outputs = [(right if ok else wrong).format(row=row, item=item) for row, (item, ok) in rows]
    return frame.assign(output=outputs, gold=frame["item"].astype(str))


def short_answers(k):
    """Right answers that run on, as a base model's do."""
    return csv(_answers(k, " {item}\n\nPassage: In year {row} the town grew", " about {row}"))


def worked_answers(k):
    steps = "There are {row} crates with 12 jars each, so we multiply the two.\n" * 4
    return csv(_answers(k, steps + "#### {item}", steps + "#### {row}"))


def prose(k):
    """Replies that weigh the options and mark no answer."""
    weighing = "Take case {row}. Option A is tempting, but a closer look shows a flaw in it.\n" * 4
    frame = _answers(k // 4 + 1, weighing + "So I would go with C.", weighing + "That leaves D.")
    return csv(frame.assign(gold="C"))


def _scores(n):
    return list(enumerate(crossed(wording=2, item=n // 2)["correct"].tolist()))


def lm_eval(k):
    shots = "Question: Which of these is a mammal, and not a fish?\nAnswer: a whale\n\n" * 5
    samples = (
        {
            "doc_id": n,
            "doc": {"question": f"What is {n} doubled?"},
            "target": "0",
            "arguments": {
                f"gen_args_{i}": {"arg_0": f"{shots}Question: {n} doubled?", "arg_1": f" {i}"}
                for i in range(4)
            },
            "resps": [[["-1.5", "False"]]] * 4,
            "filtered_resps": [["-1.5", "False"]] * 4,
            "filter": "none",
            "metrics": ["acc"],
            "doc_hash": f"{n:064x}"[::-1],
            "acc": float(score),
        }
        for n, score in _scores(500 * k)
    )
    return [written("samples.jsonl", samples)]


def inspect(k):
    samples = [
        {"id": n, "epoch": 1, "input": f"Q{n}", "scores": {"match": {"value": "IC"[score]}}}
        for n, score in _scores(500 * k)
    ]
    header = {"version": 2, "status": "success", "eval": {"task": "quiz", "model": "m"}}
    return [written("log.json", header | {"samples": samples})]


def promptfoo(k):
    rows = [
        {"testIdx": n // 2, "promptIdx": n % 2, "success": bool(score), "vars": {"n": n // 2}}
        | {"prompt": {"label": f"w{n % 2}"}, "provider": {"id": "m"}}
        for n, score in _scores(500 * k)
    ]
    return [written("results.json", {"version": 3, "results": rows})]


def helm(k):
    stat = {"name": {"name": "exact_match", "split": "test"}, "count": 1}
    rows = [
        {"instance_id": f"id{n}", "train_trial_index": 0, "stats": [stat | {"mean": score}]}
        for n, score in _scores(500 * k)
    ]
    return [written("quiz:model=m/per_instance_stats.json", rows)]


def alpaca_eval(k):
    sides = {"generator_1": "old", "generator_2": "new", "annotator": "j"}
    rows = [sides | {"instruction": f"Q{n}", "preference": 1 + won} for n, won in _scores(500 * k)]
    return [written("annotations.json", rows)]


def battles(k):
    rows = (
        {"question_id": n // 4, "model_a": "old", "model_b": f"m{n % 4}"}
        | {"winner": f"model_{'ab'[won]}"}
        for n, won in _scores(500 * k)
    )
    return [written("battles.jsonl", rows)]


def study(k):
    content = tomlkit.parse((path := shotstats.init(".").result).read_text())
    content["design"].update(sets=2 * k, orders=2, items=50)
    path.write_text(tomlkit.dumps(content))
    return [path.name]
