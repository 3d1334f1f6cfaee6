"""In words: which benchmarks do not follow the others, and which models make it so."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

import pandas as pd

from shotstats.analysis.audit.results import Benchmark
from shotstats.analysis.scale import PLAIN
from shotstats.errors import count
from shotstats.reports.document.blocks import Block, Paragraph, Tabular
from shotstats.reports.document.numbers import Units, number

_MOST_MODELS = 20


def benchmark_blocks(benchmarks: Sequence[Benchmark]) -> Iterator[Block]:
    """Yield the verdict on each flagged benchmark, then the table of all."""
    if not benchmarks:
        return
    for benchmark in benchmarks:
        if benchmark.flagged:
            yield from _flagged(benchmark)
    if not any(benchmark.flagged for benchmark in benchmarks):
        yield Paragraph(
            "A fault that lowers every model alike would not show here, nor a mild one among "
            "few models.",
            lead="No benchmark stands apart from the others.",
        )
    ordered = sorted(benchmarks, key=lambda benchmark: benchmark.correlation)
    yield Tabular(
        name="audit-benchmarks",
        caption="Each benchmark's rank correlation with the consensus of the others.",
        header=["benchmark", "models", "correlation", "flagged"],
        rows=[
            [b.benchmark, f"{b.n_models:,}", number(b.correlation, 2), _verdict(b)] for b in ordered
        ],
        align="lrrl",
        data=pd.DataFrame(map(asdict, ordered)).drop(columns="models"),
    )


def _verdict(benchmark: Benchmark) -> str:
    return "yes" if benchmark.flagged else "no" if benchmark.checked else "too few models"


def _flagged(benchmark: Benchmark) -> Iterator[Block]:
    models = benchmark.models
    without = (
        f"Without {len(models):,} of the {count(benchmark.n_models, 'model')} it is "
        f"{number(benchmark.correlation_without, 2)}."
    )
    opening = "If lower is better on it, negate its scores. Otherwise it"
    yield Paragraph(
        f"Its rank correlation with them is {number(benchmark.correlation, 2)}, where theirs is "
        f"typically {number(benchmark.typical, 2)}.",
        without if models else "",
        f"{opening if benchmark.correlation < 0 else 'It'} measures something else, or its "
        "scoring is at fault: audit the answers.",
        lead=f"{benchmark.benchmark} does not follow the other benchmarks.",
    )
    if models:
        units = Units(PLAIN).fitted(0, max(abs(m.score - m.expected) for m in models))
        shown = f", the furthest {_MOST_MODELS}" if len(models) > _MOST_MODELS else ""
        yield Tabular(
            name="audit-models",
            caption=f"The models out of line{shown}, and what their other scores suggest.",
            header=["model", "score", "expected"],
            rows=[
                [model.model, units.number(model.score), units.number(model.expected)]
                for model in models[:_MOST_MODELS]
            ],
            align="lrr",
            data=pd.DataFrame(map(asdict, models)),
        )
