import shlex

import numpy as np
import pandas as pd
import pytest


def simulate(skill, *, n_sets=10, n_items=60, classes=("no", "yes"), recency=0.0, lean=0.0, rng=0):
    """A 4-shot study in two orders. Wording "a" has skill 1; "b" has `skill` and adds `lean`."""
    rng, k = np.random.default_rng(rng), len(classes)
    label, names, parts = np.arange(n_items) % k, np.array([*classes]), []
    noise = rng.normal(size=(n_items, k))
    for number in range(n_sets):
        examples, bias = rng.integers(k, size=4), rng.normal(0, 0.3, k)
        for order in range(2):
            shown = rng.permutation(examples)
            for wording, own, shift in (("a", 1.0, 0.0), ("b", skill, lean)):
                scores = noise + bias + rng.normal(0, 0.3, noise.shape)
                scores += own * np.eye(k)[label] + recency * np.eye(k)[shown[-1]]
                scores[:, -1] += shift
                parts.append(
                    {
                        "wording": [wording] * n_items,
                        "set": [number] * n_items,
                        "order": [order] * n_items,
                        "pattern": [shlex.join(names[shown])] * n_items,
                        "item": np.arange(n_items),
                        "label": names[label],
                        "prediction": names[scores.argmax(axis=1)],
                        "correct": 1.0 * (scores.argmax(axis=1) == label),
                        "correct_calibrated": 1.0 * ((scores - bias).argmax(axis=1) == label),
                        **{f"logprob_{name}": scores[:, at] for at, name in enumerate(classes)},
                    }
                )
    return pd.DataFrame({name: np.concatenate([part[name] for part in parts]) for name in parts[0]})


@pytest.fixture
def study():
    return simulate
