"""The peak memory of `shotstats score` in each precision, loading and the self-check included.

SHOTSTATS_TEST_DATA=... python -m benchmarks.scoring.memory MODEL...
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.measure import table
from benchmarks.scoring.studies import scored, write_study
from shotstats.scoring.local.options import PRECISIONS


def peak(model, precision):
    with tempfile.TemporaryDirectory() as folder:
        study = write_study(Path(folder) / "study.toml", model, shots=4, sets=1, items=8)
        return f"{scored(study, '--precision', precision)[0].peak_bytes / 1e9:.2f}"


if __name__ == "__main__":
    table([{"GB": model} | {x: peak(model, x) for x in PRECISIONS} for model in sys.argv[1:]])
