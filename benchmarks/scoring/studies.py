"""The studies that the scoring benchmarks share, on the data in SHOTSTATS_TEST_DATA."""

import json
import os
import sys
from pathlib import Path

import tomlkit

from benchmarks.measure import measure

DATA = Path(os.environ["SHOTSTATS_TEST_DATA"]).resolve()
GPT2, MEDIUM, LARGE = (f"openai-community/gpt2{size}" for size in ("", "-medium", "-large"))
SMOL, SMOL_360 = (f"HuggingFaceTB/SmolLM2-{size}M-Instruct" for size in (135, 360))
PLAIN = "Classify the sentiment of each movie review as positive or negative."

TASKS = {
    "sst2": {
        "data": {"items": "sst2/dev.tsv", "examples": "sst2/train_sentences.tsv"},
        "template": "Review: {sentence}\nSentiment: {label}",
        "labels": {"0": "negative", "1": "positive"},
        "instruction": PLAIN,
    },
    "trec": {
        "data": {"items": "trec/test.csv", "examples": "trec/train.csv"},
        "template": "Question: {question}\nAnswer type: {label}",
        "labels": {
            "ABBR": "abbreviation",
            "DESC": "description",
            "ENTY": "entity",
            "HUM": "person",
            "LOC": "location",
            "NUM": "number",
        },
        "instruction": "Classify each question by the type of its answer.",
    },
    "agnews": {
        "data": {"items": "agnews/items.csv", "examples": "agnews/examples.csv"},
        "label": "Class Index",
        "template": "Title: {Title}\nArticle: {Description}\nTopic: {label}",
        "labels": {"1": "World", "2": "Sports", "3": "Business", "4": "Science and Technology"},
        "instruction": "Classify each news article by its topic.",
    },
}


def write_study(path, model, task="sst2", *, wordings=None, chat=False, **design):
    """Write a study of one of `TASKS`, by default with its one instruction."""
    task = TASKS[task]
    files = {role: str(DATA / name) for role, name in task["data"].items()}
    study = {
        "models": [model],
        "data": files | {"label": task.get("label", "label")},
        "prompt": {"template": task["template"], "labels": task["labels"], "chat": chat},
        "wordings": wordings or {"plain": task["instruction"]},
        "design": design,
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(tomlkit.dumps(study))
    return path


def score_command(study, folder, *options):
    return [sys.executable, "-m", "shotstats", "score", str(study), "-o", str(folder), *options]


def scored(study, *options):
    """Run `shotstats score` in a new process, into a folder named after the study.

    Return what the process took, and the seconds of that which it spent scoring.
    """
    folder = study.with_suffix("")
    took = measure(*score_command(study, folder, *options))
    return took, json.loads((folder / "manifest.json").read_text())["timings"][-1]["seconds"]
