"""Write lm-eval logs of GPT-2 on the bundled reviews into the current folder."""

import csv
import json
import random
import sys
from pathlib import Path

import lm_eval
from lm_eval.loggers import EvaluationTracker
from lm_eval.models.huggingface import HFLM
from lm_eval.tasks import TaskManager
from lm_eval.utils import make_table

REVIEWS = Path(__file__).parents[4] / "src/shotstats/study/examples/reviews"
MODEL = "openai-community/gpt2"
TEMPLATES = {
    "reviews_plain": "Review: {{review}}\nSentiment:",
    "reviews_question": "{{review}}\nIs this film review positive or negative? It is",
}


def rows(name):
    with (REVIEWS / name).open(encoding="utf-8", newline="") as file:
        found = list(csv.DictReader(file))
    classes = sorted({row["label"] for row in found})
    return [{"review": row["review"], "label": classes.index(row["label"])} for row in found]


def write(name, records):
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records))


def task(name, pool="pool.jsonl", **settings):
    return {
        "task": name,
        "dataset_path": "json",
        "dataset_kwargs": {"data_files": {"test": "items.jsonl", "train": pool}},
        "test_split": "test",
        "fewshot_split": "train",
        "output_type": "multiple_choice",
        "doc_to_text": TEMPLATES.get(name, TEMPLATES["reviews_plain"]),
        "doc_to_choice": ["negative", "positive"],
        "doc_to_target": "label",
        "metric_list": [{"metric": "acc"}, {"metric": "acc_norm"}, {"metric": "f1"}],
    } | settings


def run(folder, tasks, *, seed=0, shots=2, limit=None):
    tracker = EvaluationTracker(output_path=folder)
    tracker.general_config_tracker.log_experiment_args(
        "hf", f"pretrained={MODEL}", None, None, False
    )
    results = lm_eval.simple_evaluate(
        model=model,
        model_args=f"pretrained={MODEL}",
        tasks=tasks,
        num_fewshot=shots,
        limit=limit,
        fewshot_random_seed=seed,
        evaluation_tracker=tracker,
        task_manager=manager,
        bootstrap_iters=2,
    )
    samples = results.pop("samples")
    results.pop("pretty_env_info")
    tracker.save_results_aggregated(results=results, samples=samples)
    for name in results["configs"]:
        tracker.save_results_samples(task_name=name, samples=samples[name])
    sys.stdout.write(f"{folder}, seed {seed}\n{make_table(results)}\n")


model = HFLM(MODEL, device="cpu", batch_size=8)
manager = TaskManager(include_defaults=False)
pool = rows("examples.csv")
write("items.jsonl", random.Random(0).sample(rows("items.csv"), 24))
write("pool.jsonl", pool)

for seed in range(6):
    run("drawn", [task(name) for name in TEMPLATES], seed=seed)
    write(f"set{seed}.jsonl", random.Random(seed).sample(pool, 2))
    first = {"pool": f"set{seed}.jsonl", "fewshot_config": {"sampler": "first_n"}}
    run("fixed", [task(name, **first) for name in TEMPLATES], seed=seed)

first_word = [{"function": "regex", "regex_pattern": r"(\w+)"}, {"function": "take_first"}]
generation = task(
    "reviews_generated",
    output_type="generate_until",
    doc_to_choice=None,
    doc_to_target="{{['negative', 'positive'][label]}}",
    generation_kwargs={"until": ["\n"], "max_gen_toks": 3},
    metric_list=[{"metric": "exact_match"}],
    filter_list=[
        {"name": "as-written", "filter": [{"function": "take_first"}]},
        {"name": "first-word", "filter": first_word},
    ],
)
run("filters", [generation], shots=4, limit=12)
