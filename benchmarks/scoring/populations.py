"""Score the two populations of example sets that the calibration benchmarks draw studies from.

    SHOTSTATS_TEST_DATA=... python -m benchmarks.scoring.populations WORK_FOLDER

Each is gpt2 on 100 sets × 2 orders under three wordings. Only row numbers and predictions are
kept. They are scored in bfloat16, which shortens the wait and leaves them as real a population.
"""

import sys
from pathlib import Path

import shotstats
from benchmarks.scoring.studies import GPT2, TASKS, write_study

DESIGNS = {"trec": {"shots": 6, "items": 150}, "sst2": {"shots": 4, "items": 100}}
KEPT = ["wording", "set", "order", "item", "label", "prediction", "correct", "correct_calibrated"]

if __name__ == "__main__":
    for task, design in DESIGNS.items():
        folder, plain = Path(sys.argv[1]) / task, TASKS[task]["instruction"]
        wordings = {"plain": plain, "none": "", "polite": f"Please c{plain[1:]} Thank you!"}
        study = write_study(
            folder.with_suffix(".toml"), GPT2, task, wordings=wordings, sets=100, orders=2, **design
        )
        frame = shotstats.score(study, folder, precision="bfloat16").result.table().frame
        kept = frame[KEPT].assign(log_odds=frame["log_odds"].round(2).astype("float32"))
        path = Path(__file__).parents[1] / "populations" / f"{task}.parquet"
        kept.to_parquet(path, compression="zstd")
