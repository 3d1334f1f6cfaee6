"""Zero-shot accuracies on SST-2's 872 development reviews, beside a published experiment's.

SHOTSTATS_TEST_DATA=... python -m benchmarks.scoring.published WORK_FOLDER
"""

import sys
from pathlib import Path

import shotstats
from benchmarks.measure import table
from benchmarks.scoring.studies import LARGE, MEDIUM, PLAIN, write_study

WORDINGS = {
    "none": "",
    "plain": PLAIN,
    "polite": f"Please c{PLAIN[1:]} Thank you!",
    "expert": f"You are an expert film critic. {PLAIN}",
    "caps": f"IMPORTANT: {PLAIN} Think carefully and be accurate.",
}
PUBLISHED = {
    MEDIUM: {"none": 638, "plain": 530, "polite": 470},
    LARGE: {"none": 753, "plain": 627, "polite": 733, "expert": 598, "caps": 686},
}

if __name__ == "__main__":
    for model, counts in PUBLISHED.items():
        folder = Path(sys.argv[1]) / Path(model).name
        wordings = {name: WORDINGS[name] for name in counts}
        study = write_study(folder.with_suffix(".toml"), model, wordings=wordings, shots=0)
        frame = shotstats.score(study, folder).result.table().frame
        rows = [
            {
                model: name,
                "published": counts[name],
                "ours": rows["correct"].sum(),
                "answered positive": f"{(rows['prediction'] == '1').mean():.1%}",
                "calibrated": f"{rows['correct_calibrated'].mean():.1%}",
                "then positive": f"{(rows['prediction_calibrated'] == '1').mean():.1%}",
            }
            for name, rows in frame.groupby("wording")
        ]
        table(rows)
