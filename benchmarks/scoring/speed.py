"""Labels and replies a second, as shares of the best product rate and beside the peers.

pip install "lm-eval[hf]==0.4.13"
SHOTSTATS_TEST_DATA=... python -m benchmarks.scoring.speed [ROW ...] [--list] [--minutes N]

A row is WORK/MODEL/TOOL, and a pattern such as 'labels-*/gpt2/*' picks several. Without any, those
of `USUAL` run. Each is printed as it is measured. No time includes loading.

Build llama.cpp for the processor, and convert the models to the precision that is fastest on it.
With AVX-512 and bfloat16, that is several times as fast as a packaged build for AVX2.
"""

import argparse
import tempfile
import time
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from transformers import AutoConfig, AutoModelForCausalLM
from transformers.utils.logging import disable_progress_bar

import shotstats
from benchmarks.scoring import peers
from benchmarks.scoring.studies import DATA, GPT2, MEDIUM, SMOL, SMOL_360, write_study
from shotstats.scoring import process
from shotstats.scoring.local import kernels
from shotstats.scoring.local.backend import LocalBackend
from shotstats.scoring.local.linear import swap_linear_layers
from shotstats.scoring.local.options import LocalOptions
from shotstats.scoring.local.tree import grow_tree

MODELS = {"gpt2": GPT2, "smol-135m": SMOL, "gpt2-medium": MEDIUM, "smol-360m": SMOL_360}

#: SST-2 unless another task is named. The replies are to 2-shot GSM8K, with no stop string.
LABELS = {
    "labels-200": {"shots": 4, "sets": 1, "items": 200},
    "labels-8": {"shots": 4, "sets": 20, "items_per_set": 8},
    "chat-8": {"shots": 4, "sets": 20, "items_per_set": 8, "chat": "turns"},
    "zero-shot": {"shots": 0, "items": 200},
    "16-shot": {"shots": 16, "sets": 1, "items": 200},
    "trec": {"task": "trec", "shots": 6, "sets": 1, "items": 200},
    "agnews": {"task": "agnews", "shots": 4, "sets": 1, "items": 100},
}
REPLIES = {"replies-64": 64, "replies-256": 256}

#: Each peer's prompts, for labels and for replies. All of them are one batch.
PEERS = {
    "lm-eval": (4, 8),
    "lm-eval-bfloat16": (4, None),
    "lm-eval-32": (None, 32),
    "llama.cpp": (None, 32),
    "llama.cpp-16": (None, 16),
    "cached-prefix": (64, None),
}
OURS = {"shotstats": "float32", "shotstats-bfloat16": "bfloat16"}

#: The rows of the manual's page.
USUAL = [
    "labels-*/*/shotstats*",
    "replies-64/*/shotstats*",
    "labels-200/*/lm-eval*",
    "replies-*/*/llama.cpp",
    "replies-*/*/lm-eval",
    "replies-64/gpt2/llama.cpp-16",
    "replies-64/gpt2/lm-eval-32",
]


class Kept(LocalBackend):
    """Stays loaded from one study to the next, and keeps what it was last asked and answered."""

    ready, stack = None, ExitStack()

    def loaded(self, keys):
        self.ready = self.ready or self.stack.enter_context(super().loaded(keys))
        assert self.ready.check.passed, self.ready.check.problem
        return nullcontext(self.ready)

    def run(self, batches):
        self.batches, self.results = list(batches), {}
        for done in super().run(self.batches):
            self.results |= {(done.key, key): value for key, value in done.scores.items()}
            yield done


@dataclass
class Measured:
    """Our run. ``asked`` has a row for each query after the first prefix."""

    items: int
    seconds: float
    flop: float
    made: int | None
    asked: pd.DataFrame


@cache
def backend(model, precision):
    return Kept(model, LocalOptions(precision=precision))


@cache
def flop_per_token(model):
    """The operations of a token's products with the layers' weights, and with the output's."""
    config = AutoConfig.from_pretrained(model)
    with torch.device("meta"):
        layers = swap_linear_layers(AutoModelForCausalLM.from_config(config))
    return 2 * sum(x.weight.numel() for x in layers), 2 * config.vocab_size * config.hidden_size


def study_of(work, model, folder, options):
    if work in LABELS:
        sizes = {k: min(LABELS[work].get(k, 0), options.most) for k in ("items", "items_per_set")}
        design = LABELS[work] | {k: size for k, size in sizes.items() if size}
        return write_study(folder / "study.toml", model, **design)
    questions = pd.read_json(DATA / "other/gsm8k_four_systems.jsonl", lines=True)
    questions = questions[["question", "ground_truth"]]
    count = min(128, options.most)
    sets = max(count // 64, 1)
    return {
        "data": {"items": questions[:900], "examples": questions[900:], "answer": "ground_truth"},
        "prompt": {"template": "Question: {question}\nAnswer: {answer}"},
        "design": {"shots": 2, "sets": sets, "items_per_set": count // sets},
        "generation": {"stop": [], "max_tokens": REPLIES[work]},
    }


def ours(work, model, precision, options):
    """Count only the work that is needed: shared tokens once, and a reply as long as it is."""
    scorer = backend(model, precision)
    with tempfile.TemporaryDirectory() as name:
        study = study_of(work, model, Path(name), options)
        run = shotstats.score(study, Path(name) / "run", backends=[scorer]).result
    tokens, read, rows = scorer._tokens, set(), []
    for batch in scorer.batches:
        for key, query in batch.queries.items():
            result, [ids] = scorer.results[batch.key, key], tokens.prompts(batch.prefix, [query])
            if batch.decoding:
                steps, result = len(result["ends"]) + result["ended"], result["text"]
                read.add(tuple(ids))
            else:
                [choice] = tokens.choices(batch.prefix, [query])
                read |= {(*choice.context, *label[:-1]) for label in choice.labels}
                steps = len({(*x[:n],) for x in choice.labels for n in range(len(x))})
            text = scorer.shown(batch.prefix, query)
            rows.append((batch.key, text, query.labels, result, steps, len(ids) + steps))
    asked = pd.DataFrame(rows, columns=["prefix", "text", "labels", "result", "steps", "length"])
    (layers, head), steps = flop_per_token(model), int(asked["steps"].sum())
    made = steps if work in REPLIES else None
    flop = (
        layers * (len(grow_tree(read).tokens) + (made - len(asked) if made else 0)) + head * steps
    )
    first = asked[asked["prefix"] == asked["prefix"][0]]
    return Measured(run.schedule.n_predictions, run.models[0].seconds, flop, made, first)


def theirs(work, name, tool, run, options):
    """Time a peer on prompts at evenly spaced ranks of length. Say how it agrees with us."""
    count = min(PEERS[tool][work in REPLIES], len(run.asked))
    ranks = (np.arange(count) + 0.5) * len(run.asked) / count
    sample = run.asked.sort_values("length").iloc[ranks.astype(int)]
    model, prompts, results = MODELS[name], list(sample["text"]), list(sample["result"])
    precision = "bfloat16" if tool.endswith("bfloat16") else "float32"
    if work in LABELS:
        labels = sample["labels"].iloc[0]
        if tool == "cached-prefix":
            scores, seconds = peers.cached_prefix(model, prompts, labels)
        else:
            scores, seconds = peers.lm_eval(peers.lm_eval_model(model, precision), prompts, labels)
        return count, seconds, f"log-odds within {np.ptp(scores - results, axis=1).max():.0e}"
    if tool.startswith("llama.cpp"):
        file = options.gguf / f"{name}.gguf"
        texts, seconds = peers.llama_replies(options.llama, file, prompts, REPLIES[work])
    else:
        harness = peers.lm_eval_model(model)
        texts, seconds = peers.lm_eval_replies(harness, prompts, REPLIES[work])
    same = sum(a.strip() == b.strip() for a, b in zip(texts, results, strict=True))
    return count, seconds, f"{same} texts equal ours"


def best_product_rate(precision):
    """The best FLOP/s that products of a model's shapes keep up, by either library."""
    rates, dtype = [], getattr(torch, precision)
    if precision != "float32" and not kernels.preferred(dtype):
        return best_product_rate("float32")
    for rows, inner, outer in (512, 768, 3072), (1024, 3072, 768), (512, 1024, 4096):
        x, weight = torch.randn(rows, inner, dtype=dtype), torch.randn(outer, inner, dtype=dtype)
        ways = (torch.nn.functional.linear, weight), (kernels.product, kernels.pack(weight))
        for multiply, right in ways:
            multiply(x, right)
            start, count = time.perf_counter(), 0
            while (seconds := time.perf_counter() - start) < 0.4:
                multiply(x, right)
                count += 1
            rates.append(2 * rows * inner * outer * count / seconds)
    return max(rates)


def show_rates(when):
    rates = {precision: best_product_rate(precision) for precision in OURS.values()}
    found = ", ".join(f"{rate / 1e9:.0f} in {precision}" for precision, rate in rates.items())
    print(f"The best GFLOP/s {when}, on {torch.get_num_threads()} threads: {found}.")
    return rates


def chosen(patterns):
    """The rows that match, in the patterns' order, each peer's after ours on the same work."""
    every = [
        (work, model, tool)
        for model, work, tool in product(MODELS, LABELS | REPLIES, OURS | PEERS)
        if tool in OURS or PEERS[tool][work in REPLIES]
        if work != "chat-8" or (model.startswith("smol") and tool in OURS)
    ]
    rows = []
    for pattern in patterns:
        if not (found := [row for row in every if fnmatch("/".join(row), pattern)]):
            raise SystemExit(f"No row matches {pattern}. See them all with '*' --list.")
        for row in found:
            rows += [(*row[:2], "shotstats"), row] if row[2] in PEERS else [row]
    return list(dict.fromkeys(rows))


def line(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def main(options):
    rows, start, runs = chosen(options.rows or USUAL), time.perf_counter(), {}
    if options.list:
        print(*map("/".join, rows), sep="\n")
        return
    disable_progress_bar()
    process.claim()
    process.keep_freed_pages()
    best = show_rates("beforehand")
    line("row", "items", "seconds", "an item", "share, or times ours", "notes", "minutes so far")
    line(*["---"] * 7)
    while rows and time.perf_counter() - start < 60 * options.minutes:
        work, name, tool = row = rows.pop(0)
        if tool in OURS:
            run = runs[row] = ours(work, MODELS[name], OURS[tool], options)
            count, seconds = run.items, run.seconds
            figure = f"{run.flop / seconds / best[OURS[tool]]:.0%}"
            note = f"{run.made:,} tokens made" if run.made else ""
        else:
            run = runs[work, name, "shotstats"]
            count, seconds, note = theirs(work, name, tool, run, options)
            figure = f"{seconds / count / (run.seconds / run.items):.1f} ×"
        times = f"{seconds:.1f}", f"{seconds / count:.3g}"
        line(
            "/".join(row), count, *times, figure, note, f"{(time.perf_counter() - start) / 60:.1f}"
        )
    show_rates("afterwards")
    if rows:
        print("There was no time for:", *map("/".join, rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*")
    parser.add_argument("--list", action="store_true", help="name the rows, and run none")
    parser.add_argument("--minutes", type=float, default=np.inf, help="start no row after this")
    parser.add_argument("--most", type=int, default=200, help="items, for a quick trial")
    parser.add_argument("--llama", default="llama-server", help="llama.cpp's server")
    parser.add_argument("--gguf", type=Path, default=Path(), help="the folder of MODEL.gguf")
    with Kept.stack:
        main(parser.parse_args())
