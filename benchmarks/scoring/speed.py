"""Scoring speed, memory and agreement, beside the peers.

pip install "lm-eval[hf]==0.4.13" ctranslate2
SHOTSTATS_TEST_DATA=... python -m benchmarks.scoring.speed [peers] [settings] [generation]
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import tomlkit

from benchmarks.measure import table
from benchmarks.scoring import peers
from benchmarks.scoring.studies import DATA, GPT2, MEDIUM, SMOL, scored, write_study

SETTINGS = {
    "zero-shot": (GPT2, "sst2", {"shots": 0}),
    "16-shot": (GPT2, "sst2", {"shots": 16, "sets": 2, "items": 200}),
    "TREC, 6-shot": (GPT2, "trec", {"shots": 6, "sets": 4, "items": 200}),
    "AG News, 4-shot": (GPT2, "agnews", {"shots": 4, "sets": 2, "items": 120}),
    "20 items a prompt": (GPT2, "sst2", {"shots": 4, "sets": 16, "items_per_set": 20}),
    "SmolLM2, 4-shot": (SMOL, "sst2", {"shots": 4, "sets": 2, "items": 200}),
    "SmolLM2, chat": (SMOL, "sst2", {"shots": 4, "sets": 2, "items": 100, "chat": True}),
}


def labels_of(run):
    """The label texts, and our log-probabilities of them."""
    prompt = run.manifest["study"]["prompt"]
    texts = [("" if prompt["chat"] else " ") + word for word in prompt["labels"].values()]
    return texts, run.frame[[f"logprob_{name}" for name in prompt["labels"]]].to_numpy()


def gap(ours, theirs):
    """The largest difference in the log-odds of any two labels."""
    return f"{np.ptp(ours[: len(theirs)] - theirs, axis=1).max():.0e}"


def efficiency(run, model, best):
    """The share of the best product rate, by the weights' products alone and with attention's."""
    [record], timing, config = run.manifest["models"].values(), run.timing, model.config
    layers = sum(
        p.numel()
        for name, p in model.named_parameters()
        if p.ndim == 2 and any(k in name for k in ("attn", "mlp"))
    )
    weights = (
        2 * layers * timing["tokens"] + 2 * config.vocab_size * config.hidden_size * timing["texts"]
    )
    [cost] = record["costs"]
    seen = cost["prefix_tokens"] + cost["item_tokens"] / 2
    own = min(timing["texts"] * cost["item_tokens"], timing["tokens"])
    pairs = own * seen + (timing["tokens"] - own) * cost["prefix_tokens"] / 2
    attention = 4 * config.hidden_size * config.num_hidden_layers * pairs
    shares = (flop / timing["seconds"] / best for flop in (weights, weights + attention))
    return "{:.0%} ({:.0%})".format(*shares)


def ours(study):
    """Score a study, with the best product rate measured on either side of it."""
    before = peers.best_product_rate()
    run = scored(study)
    return run, max(before, peers.best_product_rate())


def memory(run, model):
    allowed = 1.5 * 4 * model.num_parameters() + 1e9
    return f"{run.peak_bytes / 1e9:.2f} of {allowed / 1e9:.2f}"


def against_peers(work):
    for name in GPT2, MEDIUM:
        run, best = ours(
            write_study(work / f"{Path(name).name}.toml", name, shots=4, sets=8, items=200)
        )
        labels, scores = labels_of(run)
        # The peers get the set whose prefix is nearest the mean length.
        lengths = run.frame.groupby("set")["prompt"].agg(lambda prompts: len(prompts.iloc[0]))
        typical = (run.frame["set"] == (lengths - lengths.mean()).abs().idxmin()).to_numpy()
        prompts, scores = list(run.frame["prompt"][typical]), scores[typical]
        model, tokenizer = peers.load(name)
        print(f"{name}: {efficiency(run, model, best)} of {best / 1e9:.0f} GFLOP/s;", end=" ")
        print(f"{memory(run, model)} GB; the whole command took {run.wall:.0f} s;", end=" ")
        print(
            f"{gap(scores, peers.plain(model, tokenizer, prompts[:12], labels))} from a plain pass"
        )
        harness = peers.lm_eval_model(name)
        results = {
            f"lm-eval, batch size {size}": peers.lm_eval(harness, prompts[:32], labels, size)
            for size in (1, 4, 16)
        }
        results["transformers, cached prefix"] = peers.cached_prefix(
            model, tokenizer, prompts, labels
        )
        results["CTranslate2, static prompt"] = peers.ctranslate(name, prompts, labels)
        rows = [{"tool": "shotstats", "items/s": f"{run.rate:.1f}", "ours ×": "", "log-odds": ""}]
        for tool, (theirs, seconds) in results.items():
            rate = len(theirs) / seconds
            rows.append(
                {
                    "tool": tool,
                    "items/s": f"{rate:.2f}",
                    "ours ×": f"{run.rate / rate:.1f}",
                    "log-odds": gap(scores, theirs),
                }
            )
        table(rows)


def other_settings(work):
    rows = []
    for index, (title, (name, task, design)) in enumerate(SETTINGS.items()):
        run, best = ours(write_study(work / f"{index}.toml", name, task, **design))
        labels, scores = labels_of(run)
        sample = np.linspace(0, len(scores) - 1, 8).astype(int)
        model, tokenizer = peers.load(name)
        prompts = run.frame["prompt"].iloc[sample]
        expected = peers.plain(model, tokenizer, prompts, labels, design.get("chat", False))
        rows.append(
            {
                "setting": title,
                "items/s": f"{run.rate:.0f}",
                "of the best product rate": efficiency(run, model, best),
                "GB": memory(run, model),
                "log-odds": gap(scores[sample], expected),
            }
        )
    table(rows)


def generation(work):
    """Three-shot DROP, on the passages short enough for GPT-2 to hold four."""
    from lm_eval.api.instance import Instance

    lines = (DATA / "drop/dev_sample.jsonl").read_text().splitlines()
    questions = pd.DataFrame(map(json.loads, lines)).loc[
        lambda rows: rows["context"].str.len() < 850
    ]
    questions.to_csv(work / "drop.csv")
    study = {
        "models": [GPT2],
        "data": {"items": "drop.csv", "examples": "drop.csv", "answer": "ref_text"},
        "prompt": {"template": "{context} {answer}"},
        "design": {"shots": 3, "sets": 2, "items": 32},
        "generation": {"stop": "\n", "max_tokens": 16},
    }
    (work / "drop.toml").write_text(tomlkit.dumps(study))
    run = scored(work / "drop.toml")
    sample = run.frame.iloc[::4]
    model, tokenizer = peers.load(GPT2)
    same = 0
    for prompt, output in zip(sample["prompt"], sample["output"], strict=True):
        inputs = tokenizer(prompt, return_tensors="pt")
        ids = model.generate(**inputs, max_new_tokens=16, do_sample=False)[
            0, inputs.input_ids.shape[1] :
        ]
        same += tokenizer.decode(ids, skip_special_tokens=True).split("\n")[0] == output
    print(f"{same} of {len(sample)} equal transformers' generate; {memory(run, model)} GB")
    harness, rows = peers.lm_eval_model(GPT2), []
    options = {"until": ["\n"], "max_gen_toks": 16, "do_sample": False}

    def generate(prompts):
        requests = [Instance("generate_until", {}, (prompt, options), 0) for prompt in prompts]
        return harness.generate_until(requests, disable_tqdm=True)

    for harness.batch_size_per_gpu in 1, 8:
        texts, seconds = peers.timed(generate, list(sample["prompt"]))
        rate = len(texts) / seconds
        rows.append(
            {
                "lm-eval's batch size": harness.batch_size_per_gpu,
                "its items/s": f"{rate:.2f}",
                "ours": f"{run.rate:.2f}",
                "ours ×": f"{run.rate / rate:.1f}",
                "same text": f"{(texts == sample['output'].to_numpy()).sum()} of {len(texts)}",
            }
        )
    table(rows)


if __name__ == "__main__":
    parts = {"peers": against_peers, "settings": other_settings, "generation": generation}
    with tempfile.TemporaryDirectory() as folder:
        for part in sys.argv[1:] or parts:
            parts[part](Path(folder))
