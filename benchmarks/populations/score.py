"""Score the two populations of example sets that the calibration benchmarks draw studies from.

    SHOTSTATS_TEST_DATA=... python benchmarks/populations/score.py WORK_FOLDER

Each is gpt2 on 100 sets × 2 orders × 150 items, under three wordings. Only row numbers and
predictions are kept. They are scored in bfloat16, which shortens the wait and leaves them
just as real a population.
"""

import os
import sys
from pathlib import Path

import tomlkit

import shotstats

DATA = Path(os.environ["SHOTSTATS_TEST_DATA"]).resolve()
KEPT = ["wording", "set", "order", "item", "label", "prediction", "correct", "correct_calibrated"]

TASKS = {
    "trec": {
        "files": ("trec/test.csv", "trec/train.csv"),
        "template": "Question: {question}\nAnswer type: {label}",
        "labels": {
            "ABBR": "abbreviation",
            "DESC": "description",
            "ENTY": "entity",
            "HUM": "person",
            "LOC": "location",
            "NUM": "number",
        },
        "request": "lassify each question by the type of its answer.",
        "shots": 6,
    },
    "sst2": {
        "files": ("sst2/dev.tsv", "sst2/train_sentences.tsv"),
        "template": "Review: {sentence}\nSentiment: {label}",
        "labels": {"0": "negative", "1": "positive"},
        "request": "lassify the sentiment of each movie review as positive or negative.",
        "shots": 4,
    },
}


def study(task):
    items, examples = (str(DATA / name) for name in task["files"])
    return {
        "models": ["openai-community/gpt2"],
        "data": {"items": items, "examples": examples},
        "prompt": {"template": task["template"], "labels": task["labels"]},
        "wordings": {
            "plain": f"C{task['request']}",
            "none": "",
            "polite": f"Please c{task['request']} Thank you!",
        },
        "design": {"shots": task["shots"], "sets": 100, "orders": 2, "items": 150},
    }


if __name__ == "__main__":
    work = Path(sys.argv[1])
    work.mkdir(parents=True, exist_ok=True)
    for name, task in TASKS.items():
        path = work / f"{name}.toml"
        path.write_text(tomlkit.dumps(study(task)))
        frame = shotstats.score(path, work / name, precision="bfloat16").result.table().frame
        kept = frame[KEPT].assign(log_odds=frame["log_odds"].round(2).astype("float32"))
        kept.to_parquet(Path(__file__).with_name(f"{name}.parquet"), compression="zstd")
