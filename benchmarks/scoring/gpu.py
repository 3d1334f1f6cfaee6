"""Scoring on a CUDA device against the same machine's processor: agreement and pace.

    python -m benchmarks.scoring.gpu MODEL

MODEL is a hub name or a folder. The study is the bundled one, with 200 items.
"""

import sys
import tempfile
from pathlib import Path

import tomlkit
import torch

import shotstats


def scored(study, folder, **options):
    run = shotstats.score(study, folder, **options).result
    manifest = run.manifest()
    [timing], [model] = manifest.timings, manifest.models.values()
    pace = f"{timing.texts / timing.seconds:,.0f} items/s on {timing.where}"
    return run.table().frame, f"{pace}, self-check passed: {model.self_check.passed}"


def main(model):
    torch.set_float32_matmul_precision("high")  # a caller's TF32 must not reach the scores
    work = Path(tempfile.mkdtemp())
    path = shotstats.init(work).result
    study = tomlkit.parse(path.read_text())
    study["models"], study["design"]["items"] = [model], 200
    path.write_text(tomlkit.dumps(study))
    print(torch.cuda.get_device_name(), torch.__version__)
    cpu, pace = scored(path, work / "cpu")
    print(f"cpu, float32: {pace}")
    for precision in "float32", "bfloat16":
        cuda, pace = scored(path, work / precision, device="cuda", precision=precision)
        difference = (cuda["log_odds"] - cpu["log_odds"]).abs().max()
        print(f"cuda, {precision}: {pace}, log-odds within {difference:.1e} of the cpu's")

    del study["prompt"]["labels"]
    study["data"]["answer"], study["design"]["sets"], study["design"]["orders"] = "label", 1, 1
    study["generation"] = {"max_tokens": 8}
    path.write_text(tomlkit.dumps(study))
    cpu, cuda = (
        scored(path, work / f"text-{d}", device=d)[0]["raw_output"] for d in ("cpu", "cuda")
    )
    print(f"generation: {(cpu == cuda).sum()} of {len(cpu)} texts equal the cpu's")


if __name__ == "__main__":
    main(sys.argv[1])
