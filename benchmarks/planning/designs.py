"""Do planned studies have 80% power on the designs beside paired sets and items?

    python -m benchmarks.planning.designs [STUDIES]

Each design has normal effects of known sizes. A large pilot is planned from, and studies of the
planned size are drawn and analysed by `compare`.
"""

import sys

import numpy as np
import pandas as pd

import shotstats
from benchmarks.measure import table
from shotstats.analysis.contrasts.compare import compare
from shotstats.analysis.question import Question

QUESTION = Question(baseline="old", outcome="score")


def level(name, counts, sds, rng):
    """One level's rows, with a normal effect for each term."""
    rows = pd.DataFrame(np.indices(counts.values()).reshape(len(counts), -1).T, columns=[*counts])
    score = np.zeros(tuple(counts.values()))
    for term, sd in sds.items():
        z = rng.normal(size=[n if each in term.split(":") else 1 for each, n in counts.items()])
        score += sd * z
    return rows.assign(wording=name, score=score.ravel())


def paired(counts, sds, rng):
    return pd.concat([level("old", counts, {}, rng), level("new", counts, sds, rng)])


def clusters(n, rng, _):
    """Clusters of 1, 2 and 12 items."""
    rows = paired({"cluster": n, "item": 12}, {"cluster": 0.2, "cluster:item": 0.3}, rng)
    return rows[rows.item < np.array([1, 2, 12])[rows.cluster % 3]]


def judges(n, rng, is_pilot):
    sds = {"judge": 0.04, "item": 0.2, "judge:item": 0.3}
    rows = paired({"judge": 6, "item": n}, sds, rng)
    return with_spread(rows, "judge", 0.04, 0.3 / n**0.5) if is_pilot else rows


def paraphrases(n, rng, is_pilot, *, of_baseline):
    sds = {"phrase": 0.015, "item": 0.2, "phrase:item": 0.2}
    sides = {"old": of_baseline, "new": 6}
    rows = pd.concat(level(k, {"phrase": p, "item": n}, sds, rng) for k, p in sides.items())
    return with_spread(rows, "phrase", 0.015, 0.2 / n**0.5) if is_pilot else rows


def tasks(n, rng, _, *, own_sets):
    """Eight tasks of 20 items. Sets that the tasks share also move them together."""
    sds = {"task:set": 0.15, "task:item": 0.1, "task:set:item": 0.3, "set": 0 if own_sets else 0.1}
    rows = paired({"task": 8, "set": n, "item": 20}, sds, rng)
    return rows.assign(set_key=rows.task * n + rows.set) if own_sets else rows


def with_spread(rows, name, *sds):
    """Give a pilot's few values of ``name`` the spread that they have on average."""
    rows = rows.reset_index(drop=True)
    means = rows.groupby(["wording", name]).score.transform("mean")
    centred = means - means.groupby(rows.wording).transform("mean")
    seen = centred.groupby([rows.wording, rows[name]]).mean().groupby("wording").std()
    scale = (np.linalg.norm(sds) / seen[seen > 0]).reindex(rows.wording).fillna(1).to_numpy()
    return rows.assign(score=rows.score + centred * (scale - 1))


#: How to draw a study, the count that is planned, the pilot's, and the effect.
DESIGNS = {
    "clusters of 1, 2 and 12 items": (clusters, "clusters", 1500, 0.12),
    "6 judges": (judges, "items", 1500, 0.1),
    "6 paraphrases of each wording": (
        lambda *a: paraphrases(*a, of_baseline=6),
        "items",
        3000,
        0.08,
    ),
    "6 paraphrases against one sentence": (
        lambda *a: paraphrases(*a, of_baseline=1),
        "items",
        3000,
        0.12,
    ),
    "8 tasks that share their sets": (lambda *a: tasks(*a, own_sets=False), "sets", 200, 0.1),
    "8 tasks with their own sets": (lambda *a: tasks(*a, own_sets=True), "sets", 200, 0.06),
}


def attained(design, n_studies, rng):
    """The plan, and the power and the mean half-width of studies of its size."""
    draw, count, pilot, effect = DESIGNS[design]
    output = shotstats.power(draw(pilot, rng, True), baseline="old", outcome="score", effect=effect)
    (plan,) = output.to_dict()["plans"]
    results = (compare(draw(plan[count], rng, False), QUESTION) for _ in range(n_studies))
    found = [(each.overall or each).comparisons[0] for each in results]
    low, high = np.array([(each.low, each.high) for each in found]).T
    return plan, np.mean(low + effect > 0), np.mean(high - low) / 2


def row(design, n_studies, rng):
    (plan, power, half_width), count = attained(design, n_studies, rng), DESIGNS[design][1]
    return {
        "design": design,
        "plan": f"{plan[count]} {count}",
        "planned power": f"{plan['power']:.0%}",
        "power": f"{power:.0%}",
        "planned CI": f"±{plan['half_width']:.3f}",
        "CI": f"±{half_width:.3f}",
    }


def main(n_studies=200):
    table([row(design, n_studies, np.random.default_rng(0)) for design in DESIGNS])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
