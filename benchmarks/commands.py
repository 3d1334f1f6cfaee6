"""Every command and feature that needs no model, by the command line and in Python.

    python -m benchmarks.commands [WORD...]

Each is timed on a small input and a large one; with WORDs, only if its title holds one of them.
A command's time and peak memory are those of its whole process. A function's time starts after
the imports, in a process of its own. The plain load is `pandas.read_csv`, `read_parquet` or
`json.loads` of the same file. Other tools are timed in `benchmarks.verdicts.speed`.
"""

import json
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from multiprocessing import get_context
from pathlib import Path

import pandas as pd

import shotstats
from benchmarks import inputs
from benchmarks.measure import measure, table

SIZES = {"small": 1, "large": 64}
AGAINST = {"baseline": "w0"}

#: By title, which opens with the command: what writes its input, or its arguments; its options.
CASES = {
    "init": (["out"], {}),
    "interval": ([255, 400], {}),
    "prompts": (inputs.study, {"output": "out.jsonl"}),
    "summary": (inputs.sets, {}),
    "summary --bootstrap": (inputs.sets, {"bootstrap": True}),
    "summary --strata": (inputs.strata, {"strata": "bucket", "share": {"easy": 3, "hard": 7}}),
    "summary of unmarked prose": (inputs.prose, {}),
    "summary of lm-eval's log": (inputs.lm_eval, {}),
    "summary of Inspect's log": (inputs.inspect, {}),
    "summary of promptfoo's log": (inputs.promptfoo, {}),
    "summary of HELM's log": (inputs.helm, {}),
    "summary of AlpacaEval's log": (inputs.alpaca_eval, {}),
    "summary of a log of battles": (inputs.battles, {}),
    "compare": (inputs.sets, AGAINST),
    "compare from Parquet": (inputs.parquet, AGAINST),
    "compare with holes": (inputs.holes, AGAINST),
    "compare paraphrases in rotation": (inputs.rotation, AGAINST),
    "compare with clusters": (inputs.clusters, AGAINST),
    "compare with judges": (inputs.judges, AGAINST),
    "compare many tasks": (inputs.tasks, AGAINST),
    "compare --all-pairs": (inputs.levels, {"all_pairs": True}),
    "compare --across": (inputs.models, AGAINST | {"across": "model"}),
    "compare --joint": (inputs.fewer_sets, AGAINST | {"joint": True}),
    "compare --checked-by": (inputs.checked, AGAINST | {"checked_by": "trusted"}),
    "compare --fail-if": (inputs.clusters, AGAINST | {"fail_if": "unproven", "margin": 0.4}),
    "power": (inputs.sets, AGAINST | {"effect": 0.05}),
    "audit of short answers": (inputs.short_answers, {"stop": "."}),
    "audit --json of worked answers": (inputs.worked_answers, {"json": True}),
    "report": (inputs.sets, AGAINST | {"output": "out"}),
}


def flags(options):
    for name, value in options.items():
        flag = f"--{name.replace('_', '-')}"
        if isinstance(value, dict):
            yield from (f"{flag}={key}={each}" for key, each in value.items())
        else:
            yield flag if value is True else f"{flag}={value}"


def timed(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def call(command, arguments, options):
    """Do what the command does, down to the text that it prints."""
    as_json = options.pop("json", False)
    answer = getattr(shotstats, command)(*arguments, **options)
    return answer.to_json() if as_json else answer.text


def load(path):
    if path.suffix in (".json", ".jsonl"):
        with path.open() as lines:
            return sum(len(json.loads(line)) for line in lines)
    return pd.read_csv(path) if path.suffix == ".csv" else pd.read_parquet(path)


def forked(function, *arguments):
    """Time a call in a copy of this process, so that it leaves no cache warm for the next."""
    with ProcessPoolExecutor(1, get_context("fork")) as child:
        return child.submit(timed, function, *arguments).result()


def time_case(title, size):
    command, (source, options) = title.split()[0], CASES[title]
    getattr(shotstats, command)  # imports it
    arguments = source(SIZES[size]) if callable(source) else source
    line = measure(sys.executable, "-m", "shotstats", command, *arguments, *flags(options))
    for path in Path().glob("out*"):
        path.rename(f"first-{path}")
    seconds, path = forked(call, command, arguments, options), Path(str(arguments[0]))
    is_table = path.is_file() and path.suffix != ".toml"
    return {
        "command": title,
        "input": f"{size}, {path.stat().st_size / 1e6:,.2f} MB" if is_table else size,
        "command line, s": f"{line.seconds:.2f}",
        "Python, s": f"{seconds:.2f}",
        "plain load, s": f"{forked(load, path):.3f}" if is_table else "",
        "peak, MB": f"{line.peak_bytes / 1e6:,.0f}",
    }


def rows(words):
    for title, (source, _) in CASES.items():
        if not words or any(word in title for word in words):
            for size in SIZES if callable(source) else ["small"]:
                with tempfile.TemporaryDirectory() as folder, chdir(folder):
                    yield time_case(title, size)


def main(words):
    bare = measure(sys.executable, "-c", "import cyclopts; cyclopts.App()(['--help'])")
    top, one = (measure(sys.executable, "-m", "shotstats", *c, "--help") for c in ([], ["compare"]))
    print(
        f"--help: {top.seconds:.2f} s; compare --help: {one.seconds:.2f} s; "
        f"an empty app's: {bare.seconds:.2f} s\n"
    )
    table(rows(words))


if __name__ == "__main__":
    main(sys.argv[1:])
