"""Time and peak memory of reading large inputs, beside the plainest way to load each.

Run: python benchmarks/reading.py [FOLDER]    (about 1.2 GB of files are written there)

Every measurement is a fresh process. Its clock starts after the imports, and a short one is the
best of three. Peak memory is read from Linux's /proc.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

PROBE = """
import json, re, sys, time
import pandas as pd, pyarrow.parquet
from shotstats.commands.compare import compare
from shotstats.commands.inputs import prepare
path, start = sys.argv[1], time.perf_counter()
{statement}
peak = re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1]
print(time.perf_counter() - start, int(peak) / 1024)
"""
READ, COMPARE = "prepare([path])", "compare(path, baseline='w0')"


def predictions(sets, items):
    """Five wordings, two orders a set."""
    rng = np.random.default_rng(0)
    wording, one_set, order, item = np.indices((5, sets, 2, items)).reshape(4, -1)
    log_odds = rng.normal(size=items)[item] + rng.normal(size=len(item))
    classes = ["negative", "positive"]
    return pd.DataFrame(
        {
            "model": pd.Categorical.from_codes(np.zeros_like(item), ["gpt2"]),
            "wording": pd.Categorical.from_codes(wording, [f"w{n}" for n in range(5)]),
            "set": one_set,
            "order": order,
            "item": item,
            "label": pd.Categorical.from_codes(item % 2, classes),
            "prediction": pd.Categorical.from_codes((item + (log_odds < 0)) % 2, classes),
            "correct": (log_odds > 0).astype(int),
            "log_odds": log_odds.round(4),
        }
    )


def write_samples(path, size):
    """Write lm-eval's layout: four choices an item, each with a five-shot context."""
    examples = "Question: Which of these is a mammal, and not a fish?\nAnswer: a whale\n\n" * 5
    with path.open("w") as file:
        item = 0
        while file.tell() < size:
            context = f"{examples}Question: What is {item} doubled?\nAnswer:"
            sample = {
                "doc_id": item,
                "doc": {"question": f"What is {item} doubled?"},
                "target": "0",
                "arguments": {
                    f"gen_args_{n}": {"arg_0": context, "arg_1": f" {2 * item + n}"}
                    for n in range(4)
                },
                "resps": [[["-1.5", "False"]]] * 4,
                "filtered_resps": [["-1.5", "False"]] * 4,
                "filter": "none",
                "metrics": ["acc"],
                "doc_hash": f"{item:064x}"[::-1],
                "acc": float(item % 3 > 0),
            }
            file.write(json.dumps(sample) + "\n")
            item += 1


def measure(statement, path):
    command = [sys.executable, "-c", PROBE.format(statement=statement), str(path)]
    runs = []
    while len(runs) < 3 and sum(seconds for seconds, _ in runs) < 4:
        printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
        runs.append(tuple(map(float, printed.split())))
    return min(runs)


def main(folder):
    predictions(10, 160).to_csv(folder / "small.csv", index=False)
    predictions(100, 1_000).to_csv(folder / "large.csv", index=False)
    predictions(100, 10_000).to_parquet(folder / "large.parquet")
    write_samples(folder / "samples.jsonl", 10**9)
    cases = [
        ("CSV, 16,000 rows", "small.csv", "pd.read_csv(path)", [READ, COMPARE]),
        ("CSV, 1 million rows", "large.csv", "pd.read_csv(path)", [READ, COMPARE]),
        ("Parquet, 10 million rows", "large.parquet", "pd.read_parquet(path)", [READ, COMPARE]),
        ("lm-eval, 1 GB", "samples.jsonl", "for line in open(path): json.loads(line)", [READ]),
    ]
    print("| input | step | seconds | times the plain load | peak MiB |\n" + "| --- " * 5 + "|")
    for title, name, plain, steps in cases:
        base, peak = measure(plain, folder / name)
        print(f"| {title} | plain load | {base:.2f} | 1.0 | {peak:,.0f} |")
        for step in steps:
            seconds, peak = measure(step, folder / name)
            label = "read and check" if step == READ else "read and compare"
            print(f"| | {label} | {seconds:.2f} | {seconds / base:.1f} | {peak:,.0f} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir=sys.argv[1] if sys.argv[1:] else None) as scratch:
        main(Path(scratch))
