"""Multiple choice beside lm-eval's own ARC and MMLU tasks: the same answers, and how much sooner.

    python -m benchmarks.scoring.choices [--limit QUESTIONS] [--subjects N] [--tasks arc mmlu]

ARC-Challenge scores the options' text after 2 examples, and MMLU their letters after 5, a whole
subject at a time. Times are CPU seconds of scoring, without loading or the self-check.
"""

import argparse
import json
import random
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

import shotstats
from benchmarks.measure import table
from benchmarks.scoring.peers import lm_eval_model
from benchmarks.scoring.studies import DATA, SMOL
from shotstats.scoring import process
from shotstats.scoring.local.backend import LocalBackend
from shotstats.scoring.local.options import LocalOptions

# lm-eval's templates for these tasks, ours, and its better batch size.
FORMATS = {
    "arc": (
        "Question: {{question}}\nAnswer:",
        "{{choices}}",
        "Question: {question}\nAnswer: {label}",
        8,
    ),
    "mmlu": (
        "{{question.strip()}}\nA. {{choices[0]}}\nB. {{choices[1]}}\nC. {{choices[2]}}\n"
        "D. {{choices[3]}}\nAnswer:",
        ["A", "B", "C", "D"],
        "{question}\n{choices}\nAnswer: {label}",
        1,
    ),
}


@dataclass(frozen=True)
class Case:
    """Rows with a question, choices and an answer. In a chat, ``about`` is the system prompt."""

    task: str
    about: str
    examples: list[dict]
    items: list[dict]


def rows(task, split):
    return list(map(json.loads, (DATA / task / f"{split}.jsonl").read_text().splitlines()))


def arc(limit):
    def flat(row):
        texts, names = ([x[key] for x in row["question"]["choices"]] for key in ("text", "label"))
        answer = names.index(row["answerKey"])
        return {"question": row["question"]["stem"], "choices": texts, "answer": answer}

    examples, items = rows("arc", "dev")[:2], rows("arc", "test")[:limit]
    return [Case("arc", "", list(map(flat, examples)), list(map(flat, items)))]


def mmlu(count):
    splits = rows("mmlu", "dev"), rows("mmlu", "test")
    subjects = sorted({row["subject"] for row in splits[0]})
    random.Random(0).shuffle(subjects)
    about = "The following are multiple choice questions (with answers) about {}."
    return [
        Case(
            "mmlu",
            about.format(subject.replace("_", " ")),
            *([row for row in split if row["subject"] == subject] for split in splits),
        )
        for subject in subjects[:count]
    ]


def theirs(model, case, chat):
    """Return lm-eval's texts, acc, acc_norm and log-odds for each item, and its seconds."""
    from datasets import Dataset, DatasetDict
    from lm_eval import evaluate
    from lm_eval.api.task import ConfigurableTask

    text, choice, _, model.batch_size_per_gpu = FORMATS[case.task]
    splits = {"dev": Dataset.from_list(case.examples), "test": Dataset.from_list(case.items)}
    config = {
        "task": case.task,
        "custom_dataset": lambda **_: DatasetDict(splits),
        "test_split": "test",
        "fewshot_split": "dev",
        "fewshot_config": {"sampler": "first_n"},
        "num_fewshot": len(case.examples),
        "description": case.about + "\n\n" * bool(case.about and not chat),
        "output_type": "multiple_choice",
        "doc_to_text": text,
        "doc_to_choice": choice,
        "doc_to_target": "answer",
        "metric_list": [
            {"metric": name, "aggregation": "mean", "higher_is_better": True}
            for name in ("acc", "acc_norm")
        ],
    }
    tasks, start = {case.task: ConfigurableTask(config=config)}, time.process_time()
    options = {"apply_chat_template": chat, "fewshot_as_multiturn": chat, "bootstrap_iters": 0}
    samples = evaluate(model, {"tasks": tasks, "groups": {}}, **options)["samples"][case.task]
    seconds = time.process_time() - start
    frame = pd.DataFrame(sorted(samples, key=lambda sample: sample["doc_id"]))
    texts = [tuple(map("".join, pairs)) for pairs in frame["arguments"]]
    scores = [[score for score, _ in each] for each in frame["filtered_resps"]]
    odds = [x.pop(row["answer"]) - max(x) for x, row in zip(scores, case.items, strict=True)]
    return frame[["acc", "acc_norm"]].assign(texts=texts, log_odds=odds), seconds


class Watched(LocalBackend):
    """Keeps the texts that it scored, and the time that took."""

    def run(self, batches):
        batches, start = list(batches), time.process_time()
        results = list(super().run(batches))
        self.seconds = time.process_time() - start
        self.texts = {
            tuple(self.shown(batch.prefix, query) + label for label in query.labels)
            for batch in batches
            for query in batch.queries.values()
        }
        yield from results


def ours(case, chat):
    """Return our table, and the back end that made it."""
    prompt = {"template": FORMATS[case.task][2]}
    shots = len(case.examples)
    study = {
        "data": {
            "items": pd.DataFrame(case.items),
            "examples": pd.DataFrame(case.examples),
            "choices": "choices",
            "label": "answer",
        },
        "prompt": prompt | ({"chat": "turns", "system": case.about} if chat else {}),
        "wordings": {"only": "" if chat else case.about},
        "design": {"shots": shots, "sets": {"first": list(range(shots))}},
    }
    backend = Watched(SMOL, LocalOptions())
    with tempfile.TemporaryDirectory() as folder:
        run = shotstats.score(study, Path(folder) / "run", backends=[backend]).result
        return run.table().frame.sort_values("item"), backend


def compared(model, cases, chat):
    counts, gaps = [], []
    for case in cases:
        (frame, backend), (peer, seconds) = ours(case, chat), theirs(model, case, chat)
        gaps.append((peer["log_odds"] - frame["log_odds"].to_numpy()).abs().max())
        counts.append(
            {
                "items": len(frame),
                "same texts": peer["texts"].map(backend.texts.__contains__).sum(),
                "same acc": (peer["acc"] == frame["correct"].to_numpy()).sum(),
                "same acc_norm": (peer["acc_norm"] == frame["correct_norm"].to_numpy()).sum(),
                "right": frame["correct"].sum(),
                "right, normalised": frame["correct_norm"].sum(),
                "our seconds": backend.seconds,
                "lm-eval's": seconds,
            }
        )
    total = pd.DataFrame(counts).sum()
    ratio = total["lm-eval's"] / total["our seconds"]
    row = {"task": cases[0].task, "chat turns": chat} | total.round().astype(int).to_dict()
    return row | {"ratio": f"{ratio:.1f}", "log-odds apart": f"{max(gaps):.0e}"}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--limit", type=int, help="ARC's first questions; all by default")
    parser.add_argument("--subjects", type=int, help="MMLU's, drawn at random; all by default")
    parser.add_argument("--tasks", nargs="+", choices=FORMATS, default=list(FORMATS))
    options = parser.parse_args()
    process.claim()  # as the command line does
    model, cases = lm_eval_model(SMOL), {"arc": arc(options.limit), "mmlu": mmlu(options.subjects)}
    table([compared(model, cases[task], chat) for task in options.tasks for chat in (False, True)])


if __name__ == "__main__":
    main()
