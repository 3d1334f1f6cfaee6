import math
import random
import re

import pandas as pd
import pytest

from shotstats.scoring.backend import Backend


class Chance(Backend):
    """Is right with a chance of 0.6, plus any signed number of points in its prefix.

    Prompts with the same examples share most of their luck, as real ones do.
    """

    name, version = "chance", "1"

    def __init__(self, name="chance", shared=0.8, fail_after=math.inf):
        self.name, self.shared, self.left, self.asked = name, shared, fail_after, 0

    def is_right(self, prefix, item):
        chance = 0.6 + sum(map(int, re.findall(r"[+-]\d+", prefix))) / 100
        own = random.Random(f"{self.name}{prefix}{item}")
        common = random.Random(f"{self.name}{re.findall('example [0-9]+', prefix)}{item}")
        return (common if own.random() < self.shared else own).random() < chance

    def run(self, batches):
        for batch in batches:
            if self.asked >= self.left:
                raise KeyboardInterrupt
            self.asked += len(batch.queries)
            found = {}
            for key, query in batch.queries.items():
                first = ("dull" in query.text) == self.is_right(batch.prefix.text, query.text)
                found[key] = [-0.5, -1.0] if first else [-1.0, -0.5]
            yield batch.done(found)


@pytest.fixture
def chance():
    return Chance


@pytest.fixture
def study():
    """A study as a dict, with a margin of 10 points unless it is given another."""

    def rows(noun, n):
        texts = [f"{('dull', 'fine')[k % 2]} {noun} {k}" for k in range(n)]
        return pd.DataFrame({"text": texts, "label": [k % 2 for k in range(n)]})

    def make(wordings, *, items=400, examples=60, margin=0.1, **design):
        return {
            "data": {"items": rows("item", items), "examples": rows("example", examples)},
            "prompt": {"template": "{text}: {label}", "labels": {0: "bad", 1: "good"}},
            "wordings": wordings,
            "design": {"shots": 2} | design,
            "analysis": {"margin": margin},
        }

    return make
