"""The speed of the fits beside lme4, mixedlm and gpboost, and the memory of a large table.

SHOTSTATS_TEST_DATA=... python -m benchmarks.verdicts.speed     (small, and peers' linear cases)
python -m benchmarks.verdicts.speed small
SHOTSTATS_TEST_DATA=... python -m benchmarks.verdicts.speed peers [CASE...]
python -m benchmarks.verdicts.speed examples [NAME...]
python -m benchmarks.verdicts.speed joint [CASE...]
python -m benchmarks.verdicts.speed large

`peers` and `examples` need R with lmerTest, and `peers` needs `pip install mixedlm gpboost`. Their
times run from a data frame in memory to estimates and standard errors, with imports already done.
"""

import io
import os
import subprocess
import sys
import tempfile
import time
import timeit
import warnings
from functools import partial
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import measure, table
from benchmarks.verdicts import designs
from shotstats.analysis.contrasts.compare import compare_levels
from shotstats.analysis.contrasts.joint import fit_joint
from shotstats.analysis.levels import split
from shotstats.analysis.question import Question
from shotstats.stats import mixed_model

PAIRED = ["set", "set:order", "item", "set:item"]
JOINT = ["set", "set:order", "item", "wording:set", "wording:set:order", "wording:item"]
DESIGN = ["set", "order", "item"]


def simulate(wordings, sets, orders, items, kept=1.0):
    rng = np.random.default_rng(0)
    shape = wordings, sets, orders, items
    latent = rng.standard_normal(shape, dtype="f4")
    for sd, varies in [(1, "0001"), (0.3, "0101"), (0.3, "1100"), (0.3, "1110"), (0.4, "1001")]:
        latent += sd * rng.normal(
            size=[n if v == "1" else 1 for n, v in zip(shape, varies, strict=True)]
        )
    frame = pd.DataFrame(
        np.indices(shape, dtype="i4").reshape(4, -1).T, columns=["wording", *DESIGN]
    )
    frame["wording"] = pd.Categorical.from_codes(frame.wording, [f"w{n}" for n in range(wordings)])
    return frame.assign(correct=(latent > 0).ravel().astype("i1"))[rng.random(latent.size) < kept]


def pilot(name, wordings=("plain", "none", "polite", "french")):
    frame = pd.read_csv(Path(os.environ["SHOTSTATS_TEST_DATA"], "pilot", f"{name}.csv"))
    frame["wording"] = frame.wording.map({each: f"w{n}" for n, each in enumerate(wordings)})
    return frame.dropna(subset="wording")[["wording", *DESIGN, "correct"]]


CASES = {
    "balanced-100k": (lambda: simulate(2, 50, 2, 1000), "contrast"),
    "unbalanced-pilot": (lambda: pilot("unbalanced", ("plain", "none")), "contrast"),
    "unbalanced-20k": (lambda: simulate(2, 30, 2, 500, kept=0.82), "contrast"),
    "joint": (lambda: pilot("balanced"), "linear"),
    "joint-unbalanced": (lambda: pilot("unbalanced"), "linear"),
    "joint-logistic": (lambda: pilot("balanced"), "logistic"),
}


def ours(frame, kind):
    """All that the command computes: a joint fit's time includes the contrasts before it."""
    question = Question(baseline="w0")
    levels = split(frame, question)
    result = compare_levels(levels, question)
    last = result.comparisons[-1]
    if kind != "contrast":
        (joint,) = fit_joint(levels, result, logistic=kind == "logistic").joints
        last = getattr(joint, kind).effects[-1]
    return last.estimate, last.se


def peer_rows(frame, kind):
    """The peers are spared the pairing."""
    if kind != "contrast":
        return frame.rename(columns={"correct": "y"})
    wide = frame.pivot(index=DESIGN, columns="wording", values="correct")
    return (wide.w1 - wide.w0).dropna().astype(float).reset_index(name="y")


def groups(rows, kind):
    terms = PAIRED if kind == "contrast" else JOINT
    return pd.DataFrame({t.replace(":", "_"): rows.groupby(t.split(":")).ngroup() for t in terms})


def formula(terms, kind):
    return " + ".join(
        ["y ~ 1" if kind == "contrast" else "y ~ wording", *map("(1 | {})".format, terms)]
    )


def fit_in_r(rows, model, family):
    """Seconds, estimate, se and df, in a row for each fixed effect."""
    with tempfile.TemporaryDirectory() as folder:
        rows.to_csv(path := Path(folder, "rows.csv"), index=False)
        command = ["Rscript", Path(__file__).with_suffix(".R"), path, model, family]
        return np.loadtxt(subprocess.check_output(command, text=True).splitlines(), ndmin=2)


def lme4(rows, kind):
    model = formula(PAIRED if kind == "contrast" else JOINT, kind)
    return fit_in_r(rows, model, "logistic" if kind == "logistic" else "linear")[-1, :3]


def mixedlm(rows, kind):
    import mixedlm

    codes = groups(rows, kind).astype(str)
    data, model = rows.assign(**codes), formula(codes, kind)
    start = time.perf_counter()
    if kind == "logistic":
        fit = mixedlm.glmer(model, data, family=mixedlm.families.Binomial())
    else:
        fit = mixedlm.lmer(model, data)
    se = np.sqrt(np.asarray(fit.vcov())[-1, -1])
    return time.perf_counter() - start, fit.beta[-1], se


def gpboost(rows, kind):
    import gpboost

    x = np.ones((len(rows), 1))
    if kind != "contrast":
        x = np.hstack([x, pd.get_dummies(rows.wording, drop_first=True)])
    codes, likelihood = groups(rows, kind), "bernoulli_logit" if kind == "logistic" else "gaussian"
    start = time.perf_counter()
    model = gpboost.GPModel(likelihood, group_data=codes, matrix_inversion_method="cholesky")
    model.fit(y=rows.y.to_numpy(float), X=x)
    estimate, se = model.get_coef(std_err=True).to_numpy()[:, -1]
    return time.perf_counter() - start, estimate, se


def peers(*names):
    warnings.simplefilter("ignore")
    print(f"{'case':17} {'tool':10} {'seconds':>8} {'ratio':>7} {'estimate':>10} {'se':>9}")
    for name in names or CASES:
        make, kind = CASES[name]
        frame, times = make(), []
        for _ in range(3):
            start = time.perf_counter()
            answer = ours(frame, kind)
            times.append(time.perf_counter() - start)
        results = {"shotstats": (own := np.median(times), *answer)}
        for tool in [lme4] if name == "balanced-100k" else [lme4, mixedlm, gpboost]:
            results[tool.__name__] = tool(peer_rows(frame, kind), kind)
        for tool, (seconds, estimate, se) in results.items():
            numbers = f"{seconds:8.3f} {seconds / own:7.1f} {estimate:10.6f} {se:9.6f}"
            print(f"{name:17} {tool:10} {numbers}", flush=True)


EXAMPLES = {
    "Penicillin": ("diameter", "y ~ 1 + (1|plate) + (1|sample)", "linear"),
    "Pastes": ("strength", "y ~ 1 + (1|batch/cask)", "linear"),
    "VerbAgg": ("r2 == 'Y'", "y ~ Gender + btype + situ + (1|id) + (1|item)", "logistic"),
    "InstEval": ("y", "y ~ service + (1|s) + (1|d) + (1|dept)", "linear"),
}


def examples(*names):
    """`mixed_model` beside lmerTest and glmer, on the data sets that come with lme4."""
    print("data, our seconds, R's, ratio; largest difference in estimate, se and df")
    for name in names or EXAMPLES:
        outcome, model, family = EXAMPLES[name]
        export = f"write.csv(within(lme4::{name}, y <- 1 * ({outcome})), row.names = FALSE)"
        rows = pd.read_csv(io.BytesIO(subprocess.check_output(["Rscript", "-e", export])))
        start = time.perf_counter()
        fit = mixed_model(model, rows, family=family).to_frame()
        own, theirs = time.perf_counter() - start, fit_in_r(rows, model, family)
        columns = ["estimate", "se", "df"] if family == "linear" else ["estimate", "se"]
        gaps = (fit[columns] / theirs[:, 1 : 1 + len(columns)] - 1).abs().max()
        times = f"{own:7.3f} {theirs[0, 0]:7.2f} {theirs[0, 0] / own:5.0f}"
        print(f"{name:11}{times}", *(f"{gap:9.4%}" for gap in gaps), flush=True)


def own_items(sets):
    frame = simulate(3, sets, 1, 8 * 10)
    frame = frame[frame.item // 8 == frame.set % 10]
    return frame.assign(item=frame.set * 8 + frame.item % 8)


def politeness():
    frame = pd.read_parquet(files("shotstats") / "study/examples/politeness/predictions.parquet")
    return frame.assign(wording=frame.wording.astype(str).replace("plain", "w0"))


JOINT_CASES = {
    "300-sets": lambda: own_items(300),
    "1000-sets": lambda: own_items(1000),
    "politeness": politeness,
    "100-wordings": lambda: simulate(100, 10, 1, 100),
    "500-wordings": lambda: simulate(500, 10, 1, 100),
}


def joint(*names):
    """The whole command, without and with --joint."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.parquet")
        command = sys.executable, "-m", "shotstats", "compare", path, "--baseline", "w0"
        for name in names or JOINT_CASES:
            JOINT_CASES[name]().to_parquet(path, index=False)
            plain, both = measure(*command).seconds, measure(*command, "--joint").seconds
            print(f"{name:13} {plain:6.1f} s {both:6.1f} s {both / plain:5.1f} times", flush=True)


def small():
    """One verdict on each design of the coverage benchmark, and on some that need a sparse fit."""
    rng, own = np.random.default_rng(0), own_items(100)
    sparse = {
        "own items, paraphrases in rotation": own.assign(
            phrase=own.set % 6 * (own.wording != "w0")
        ),
        "own items, with holes": own[rng.random(len(own)) < 0.95],
        "crossed, with holes": simulate(2, 20, 2, 50, kept=0.9),
    }
    tables = {name: draw(effect, rng) for name, (draw, effect) in designs.DESIGNS.items()}
    for name, frame in sparse.items():
        tables[name] = frame.assign(wording=frame.wording.astype(str).replace("w0", "a"))
    table(
        {"design": name, "rows": f"{len(rows):,}", "ms": f"{1000 * min(times):.1f}"}
        for name, rows in tables.items()
        for times in [timeit.repeat(partial(designs.verdict, rows), number=1)]
    )


def usual():
    small()
    peers("unbalanced-pilot", "unbalanced-20k", "joint", "joint-unbalanced")


def large():
    """Ten million rows of Parquet through the command line."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.parquet")
        for name, items, kept in (("complete", 6250, 1.0), ("with holes", 6945, 0.9)):
            frame = simulate(4, 100, 4, items, kept).assign(model="gpt2", shots=4)
            frame.astype(dict.fromkeys([*DESIGN, "correct"], "i8")).to_parquet(path, index=False)
            run = measure(sys.executable, "-m", "shotstats", "compare", path, "--baseline", "w0")
            print(
                f"{len(frame):,} rows, {name}: {run.seconds:.1f} s, {run.peak_bytes / 1e9:.2f} GB"
            )


if __name__ == "__main__":
    part, *chosen = sys.argv[1:] or ["usual"]
    {each.__name__: each for each in (usual, small, peers, examples, joint, large)}[part](*chosen)
