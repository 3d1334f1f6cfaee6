"""The audit's alarms on simulated leaderboards, and its claims about a real run.

python -m benchmarks.audit leaderboards
SHOTSTATS_TEST_DATA=... python -m benchmarks.audit drop DIR
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import shotstats
from shotstats.analysis.audit.benchmarks import check_benchmarks

N_BOARDS = 100


def leaderboard(n, fault, rng):
    """Six benchmarks with their own floors and noise; a fault sinks some scores on the first."""
    ability = rng.normal(size=(n, 1)) + rng.normal(size=(n, 6)) * rng.uniform(0.15, 0.4, 6)
    floors = np.array([12, *rng.choice([0, 25, 50], 5)])
    curve = 1 / (1 + np.exp(-(ability - rng.uniform(-1, 1, 6)) * rng.uniform(0.7, 1.6, 6)))
    table = floors + (95 - floors) * curve + rng.normal(size=(n, 6)) * 0.7
    sunk = {
        "none": np.zeros(n, dtype=bool),
        "70% of models": rng.random(n) < 0.7,
        "the best model": ability.mean(axis=1) == ability.mean(axis=1).max(),
    }[fault]
    table[sunk, 0] = rng.uniform(2, 9, sunk.sum())
    return pd.DataFrame(table), set(map(str, np.flatnonzero(sunk)))


def leaderboards():
    print("models  fault           found  false alarm  named rightly  sunk and named")
    rng = np.random.default_rng(0)
    for n in (8, 15, 60):
        for fault in ("none", "70% of models", "the best model"):
            found = false = right = named = sunk = 0
            for _ in range(N_BOARDS):
                table, truth = leaderboard(n, fault, rng)
                first, *others = check_benchmarks(table)
                false += any(b.flagged for b in others) or (first.flagged and not truth)
                if first.flagged and truth:
                    models = {model.model for model in first.models}
                    found, right = found + 1, right + len(models & truth)
                    named, sunk = named + len(models), sunk + len(truth)
            print(
                f"{n:6}  {fault:14} {found / N_BOARDS:6.0%} {false / N_BOARDS:12.0%} "
                f"{right / max(named, 1):14.0%} {right / max(sunk, 1):15.0%}"
            )


EXAMPLES = (
    ("Of the town's people, 61.5% rent their homes.", "How many percent do not rent?", "38.5"),
    ("Ortiz scored twice and Bell once.", "Who scored more?", "Ortiz"),
    ("The siege began in 1702 and ended in 1706.", "How many years did it last?", "4"),
)
STUDY = """
models = ["openai-community/gpt2"]
data = { items = "items.jsonl", examples = "examples.jsonl", answer = "ref_text" }
prompt = { template = "{context} {answer}" }
design = { shots = 3, sets = 1, orders = 1 }
generation = { stop = ["."], metric = "drop_official" }
"""


def write_drop_study(folder):
    """Keep the questions that fit GPT-2's window beside the examples and an answer."""
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained("openai-community/gpt2")
    sample = Path(os.environ["SHOTSTATS_TEST_DATA"], "drop/dev_sample.jsonl")
    items = pd.read_json(sample, lines=True, dtype=False)
    fit = items[[len(ids) <= 880 for ids in tokenizer(items["context"].tolist())["input_ids"]]]
    print(f"{len(fit)} of {len(items)} questions fit.")
    folder.mkdir(parents=True, exist_ok=True)
    fit.to_json(folder / "items.jsonl", orient="records", lines=True)
    rows = [
        {"context": f"Passage: {passage}\nQuestion: {question}\nAnswer:", "ref_text": answer}
        for passage, question, answer in EXAMPLES
    ]
    (folder / "examples.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (folder / "study.toml").write_text(STUDY)
    return folder / "study.toml"


def drop(folder):
    """Audit GPT-2 stopped at ".", and check each claim against a fresh run stopped at newline."""
    folder = Path(folder)
    study = write_drop_study(folder)
    dotted = shotstats.score(study, folder / "dot").result.table().frame
    real = shotstats.score(study, folder / "newline", stop="\n").result.table().frame
    audit = shotstats.audit(folder / "dot")
    print(audit)
    # Another tool would have kept only the text before the stop.
    bare = shotstats.audit(dotted[["output", "gold"]], stop=".")
    truth = real["drop_repaired"]
    for name, items in (("run folder", audit.to_frame()), ("cut text only", bare.to_frame())):
        settled = ~items["needs_rerun"]
        print(
            f"{name}: {(items['repaired'] == truth)[settled].sum()} of {settled.sum()} settled "
            f"scores equal the real run's; {truth.between(items['lower'], items['upper']).sum()} "
            f"of {len(items)} lie within their bounds; the real mean is {truth.mean():.2%}, "
            f"bounded by {items['lower'].mean():.2%} and {items['upper'].mean():.2%}."
        )
    shutil.copytree(folder / "dot", folder / "mended", dirs_exist_ok=True)
    (command,) = shotstats.audit(folder / "mended").to_dict()["commands"]
    subprocess.run([sys.executable, "-m", *shlex.split(command)], check=True)
    mended = pd.read_parquet(folder / "mended/predictions.parquet")
    print(f"After it, {(mended['output'] == real['output']).sum()} texts equal the real run's.")


if __name__ == "__main__":
    parts = {"leaderboards": leaderboards, "drop": drop}
    parts[sys.argv[1]](*sys.argv[2:])
