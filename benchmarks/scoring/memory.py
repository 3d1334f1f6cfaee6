"""The peak memory of `shotstats score` in each precision, loading and the self-check included.

SHOTSTATS_TEST_DATA=... python -m benchmarks.scoring.memory MODEL...

The model `7b` has Mistral-7B's shapes and weights of zero. It is scored in bfloat16 only.
"""

import json
import sys
import tempfile
from pathlib import Path

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

from benchmarks.measure import table
from benchmarks.scoring.studies import SMOL, scored, write_study
from shotstats.scoring.local.options import PRECISIONS


def blank_7b(folder):
    """Write the weights as a sparse file, so that making them takes no memory."""
    tokenizer = AutoTokenizer.from_pretrained(SMOL)
    config = AutoConfig.for_model("mistral", vocab_size=len(tokenizer), dtype="bfloat16")
    for each in tokenizer, config:
        each.save_pretrained(folder)
    with torch.device("meta"):
        weights = AutoModelForCausalLM.from_config(config).state_dict()
    entries, size = {}, 0
    for name, weight in weights.items():
        offsets = size, (size := size + 2 * weight.numel())
        entries[name] = {"dtype": "BF16", "shape": weight.shape, "data_offsets": offsets}
    header = json.dumps(entries).encode()
    header += b" " * (-len(header) % 8)
    with (folder / "model.safetensors").open("wb") as file:
        file.write(len(header).to_bytes(8, "little") + header)
        file.truncate(8 + len(header) + size)
    print(f"7b has {size / 1e9:.2f} GB of weights.")
    return str(folder)


def peak(model, precision):
    with tempfile.TemporaryDirectory() as name:
        folder, design = Path(name), {"shots": 4, "sets": 1, "items": 8}
        if model == "7b":
            if precision == "float32":
                return ""
            model, design = blank_7b(folder / "7b"), {"shots": 0, "items": 2}
        study = write_study(folder / "study.toml", model, **design)
        return f"{scored(study, '--precision', precision)[0].peak_bytes / 1e9:.2f}"


if __name__ == "__main__":
    table([{"GB": model} | {x: peak(model, x) for x in PRECISIONS} for model in sys.argv[1:]])
