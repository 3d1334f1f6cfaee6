"""The studies that the scoring benchmarks share, on the data in SHOTSTATS_TEST_DATA."""

import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import tomlkit

import shotstats
from benchmarks.measure import measure

DATA = Path(os.environ["SHOTSTATS_TEST_DATA"]).resolve()
GPT2, MEDIUM, LARGE = (f"openai-community/gpt2{size}" for size in ("", "-medium", "-large"))
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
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


@dataclass
class Scored:
    """A run of the command line: its table with the prompts, its manifest, and what it took."""

    frame: pd.DataFrame
    manifest: dict
    wall: float
    peak_bytes: int

    @property
    def timing(self):
        return self.manifest["timings"][-1]

    @property
    def rate(self):
        """Predictions a second, without loading. Calibration is extra work, and not counted."""
        return len(self.frame) / self.timing["seconds"]


def scored(study, *options):
    """Run `shotstats score` in a new process, into a folder named after the study."""
    folder = study.with_suffix("")
    took = measure(*score_command(study, folder, *options))
    asked = pd.read_parquet(shotstats.prompts(study, folder / "prompts.parquet").result)
    frame = pd.read_parquet(folder / "predictions.parquet")
    place = ["wording", "shots", "phrase", "set", "order", "item"]
    frame = frame.merge(asked[[*place, "prompt"]], how="left", on=place, validate="m:1")
    manifest = json.loads((folder / "manifest.json").read_text())
    return Scored(frame, manifest, took.seconds, took.peak_bytes)
