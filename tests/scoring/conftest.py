import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from shotstats.scoring.local.model_files import find_model


@pytest.fixture(scope="session")
def gpt2_folder():
    return find_model("openai-community/gpt2").folder


class Reference:
    """transformers alone, with none of our code."""

    def __init__(self, folder):
        self.tokenizer = AutoTokenizer.from_pretrained(folder)
        self.model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)

    @torch.inference_mode()
    def log_probability(self, prompt, label):
        start = len(self.tokenizer(prompt).input_ids)
        ids = self.tokenizer(prompt + label, return_tensors="pt").input_ids
        scores = self.model(ids[:, :-1]).logits[0, start - 1 :].log_softmax(-1)
        return scores.gather(1, ids[0, start:, None]).sum().item()

    def generate(self, prompt, count):
        inputs = self.tokenizer(prompt, return_tensors="pt")
        ids = self.model.generate(**inputs, max_new_tokens=count, do_sample=False)
        return self.tokenizer.decode(ids[0, inputs.input_ids.shape[1] :], skip_special_tokens=True)


@pytest.fixture(scope="session")
def reference():
    return Reference
