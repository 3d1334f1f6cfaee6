"""Score the populations of example sets that the calibration benchmarks draw studies from.

    SHOTSTATS_TEST_DATA=... python -m benchmarks.scoring.populations WORK_FOLDER

Each has three wordings. Only row numbers and predictions are kept. gpt2's are scored in bfloat16,
which shortens the wait and leaves them as real a population.
"""

import sys
from pathlib import Path

import shotstats
from benchmarks.scoring.studies import GPT2, SMOL, TASKS, write_study

#: Each one's task, model, precision and design.
POPULATIONS = {
    "trec": ("trec", GPT2, "bfloat16", {"shots": 6, "items": 150, "sets": 100, "orders": 2}),
    "sst2": ("sst2", GPT2, "bfloat16", {"shots": 4, "items": 100, "sets": 100, "orders": 2}),
    "sst2-instruct": (
        "sst2",
        SMOL,
        "float32",
        {"shots": 4, "items": 100, "sets": 34, "orders": 1, "chat": True},
    ),
}
KEPT = ["wording", "set", "order", "item", "label", "prediction", "correct", "correct_calibrated"]

if __name__ == "__main__":
    for name, (task, model, precision, design) in POPULATIONS.items():
        folder, plain = Path(sys.argv[1]) / name, TASKS[task]["instruction"]
        wordings = {"plain": plain, "none": "", "polite": f"Please c{plain[1:]} Thank you!"}
        study = write_study(folder.with_suffix(".toml"), model, task, wordings=wordings, **design)
        frame = shotstats.score(study, folder, precision=precision).result.table().frame
        kept = frame[KEPT].assign(log_odds=frame["log_odds"].round(2).astype("float32"))
        path = Path(__file__).parents[1] / "populations" / f"{name}.parquet"
        kept.to_parquet(path, compression="zstd")
