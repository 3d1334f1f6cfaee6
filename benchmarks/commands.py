"""Every command and Python function on small, usual and ten-times inputs, beside its peer.

    python -m benchmarks.commands [COMMAND...]

A command's time is that of its whole process. A function's starts after its imports, and so
does a peer's. The peers are lmerTest (needs Rscript) and lm-eval, each left out if absent;
where no tool does the same job, the peer is the plainest way to do part of it.
"""

import shlex
import shutil
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import tomlkit

import shotstats
from benchmarks.measure import measure, table

#: Sets and items of the tables (4 wordings × 2 orders), and of the studies (2 wordings).
SIZES = {
    "small": ((5, 20), (1, 5)),
    "usual": ((10, 200), (4, 50)),
    "ten times": ((40, 500), (20, 100)),
}

#: By title: the command's arguments, then the function's.
CASES = {
    "init": ("{out}", "'{out}'"),
    "interval": ("{half} {rows}", "{half}, {rows}"),
    "summary": ("{table}", "'{table}'"),
    "compare": ("{table} --baseline w0", "'{table}', baseline='w0'"),
    "compare --joint": ("{table} --baseline w0 --joint", "'{table}', baseline='w0', joint=True"),
    "power": ("{table} --baseline w0 --effect 0.1", "'{table}', baseline='w0', effect=0.1"),
    "audit": ("{answers}", "'{answers}'"),
    "audit --json": ("{answers} --json", "'{answers}').to_json("),
    "report": ("{table} --baseline w0 -o {out}", "'{table}', baseline='w0', output='{out}'"),
    "prompts": ("{study} -o {out}.jsonl", "'{study}', '{out}.jsonl'"),
    "score": ("{study} -o {run}", "'{study}', '{out}'"),
    "run, all scored": ("{study} -o {run}", "'{study}', '{run}'"),
}

LMER = """
suppressMessages(library(lmerTest)); start <- Sys.time(); x <- read.csv("{table}")
base <- x[x$wording == "w0", ]
for (w in c("w1", "w2", "w3")) {{
  base$d <- x$correct[x$wording == w] - base$correct
  summary(lmer(d ~ 1 + (1 | set) + (1 | set:order) + (1 | item) + (1 | set:item), base))
}}
cat(as.numeric(Sys.time() - start, units = "secs"))
"""
# lm-eval reads every prompt whole, so its time is that of a sample, scaled.
LM_EVAL = """
import pandas as pd, shotstats
from benchmarks.scoring import peers
prompts = pd.read_parquet(shotstats.prompts("{study}", "{out}.parquet").result)["prompt"]
sample = list(prompts.sample(10, random_state=0))
model = peers.lm_eval_model("openai-community/gpt2")
_, seconds = peers.lm_eval(model, sample, [" negative", " positive"], 4)
print(seconds * len(prompts) / len(sample))
"""


def python(setup, statement):
    clock = f"import time; start = time.perf_counter(); {statement}"
    return sys.executable, "-c", f"{setup}\n{clock}\nprint(time.perf_counter() - start)"


def peer(title, names):
    """The peer's name and command, which prints its seconds."""
    if title == "compare" and shutil.which("Rscript"):
        return "lmerTest", ("Rscript", "-e", LMER.format(**names))
    if title == "score" and find_spec("lm_eval"):
        return "lm-eval", (sys.executable, "-c", LM_EVAL.format(**names))
    if title == "report":
        setup = "import subprocess\nfrom shotstats.reports.publish.quarto import find_quarto"
        render = (
            "subprocess.run([find_quarto().path, 'render', '--quiet'], cwd='{out}', check=True)"
        )
        return "Quarto alone", python(setup, render.format(**names))
    statements = {
        "summary": (
            "pandas, means only",
            "pd.read_csv('{table}').groupby('wording')['correct'].mean()",
        ),
        "audit": ("pandas, exact match only", "x = pd.read_csv('{answers}'); x.output == x.gold"),
    }
    if title in statements:
        name, statement = statements[title]
        return name, python("import pandas as pd", statement.format(**names))
    return None


def write_inputs(folder, table_size, study_size):
    rng = np.random.default_rng(0)
    sets, items = table_size
    wording, one_set, order, item = np.indices((4, sets, 2, items)).reshape(4, -1)
    skill = rng.normal(size=items)[item] + rng.normal(0, 0.3, (4, sets, 2))[wording, one_set, order]
    design = {"wording": [f"w{n}" for n in wording], "set": one_set, "order": order, "item": item}
    frame = pd.DataFrame(design).assign(correct=(skill + rng.logistic(size=len(item)) > 0) * 1)
    frame.to_csv(folder / "table.csv", index=False)
    gold = (item * 7).astype(str)
    outputs = np.where(frame["correct"], gold, rng.integers(10**6, size=len(gold)).astype(str))
    answers = pd.DataFrame(design).assign(gold=gold, output=[f" {x}\nQuestion" for x in outputs])
    answers.to_csv(folder / "answers.csv", index=False)
    study = tomlkit.parse((path := shotstats.init(folder).result).read_text())
    del study["wordings"]["polite"]
    study["design"].update(sets=study_size[0], orders=1, items=study_size[1])
    path.write_text(tomlkit.dumps(study))
    files = {"table": folder / "table.csv", "answers": folder / "answers.csv", "study": path}
    return files | {"rows": len(frame), "half": len(frame) // 2, "run": folder / "run"}


def seconds_printed(measured):
    return float(measured.out.split()[-1])


def time_case(title, size, names, folder):
    command, (arguments, call) = title.split()[0].rstrip(","), CASES[title]
    first, second = (names | {"out": folder / f"{command}-{door}"} for door in ("cli", "python"))
    line = measure(
        sys.executable, "-m", "shotstats", command, *shlex.split(arguments.format(**first))
    )
    call = f"{command}({call.format(**second)})"
    function = measure(*python(f"from shotstats import {command}", call))
    row = {
        "command": title,
        "input": size,
        "command line, s": f"{line.seconds:.2f}",
        "Python, s": f"{seconds_printed(function):.2f}",
        "peak, MB": f"{max(line.peak_bytes, function.peak_bytes) / 1e6:,.0f}",
        "peer, s": "",
    }
    if other := peer(title, second):
        row["peer, s"] = f"{seconds_printed(measure(*other[1])):.2f} ({other[0]})"
    return row


def main(work, wanted):
    def best(*command):
        return min(measure(sys.executable, *command).seconds for _ in range(5))

    bare = best("-c", "import cyclopts; cyclopts.App()(['--help'])")
    print(f"--help: {best('-m', 'shotstats', '--help'):.2f} s; an empty app's: {bare:.2f} s")
    inputs = {}
    for index, (size, sizes) in enumerate(SIZES.items()):
        (folder := work / str(index)).mkdir()
        inputs[size] = write_inputs(folder, *sizes), folder
    titles = [title for title in CASES if not wanted or title.split()[0].rstrip(",") in wanted]
    table(
        [
            time_case(title, size, *inputs[size])
            for title in titles
            for size in SIZES
            if title != "init" or size == "usual"
        ]
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), sys.argv[1:])
