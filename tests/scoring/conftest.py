import pytest
import torch
from tokenizers import ByteLevelBPETokenizer
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, PreTrainedTokenizerFast

from shotstats.scoring.local.model_files import find_model


@pytest.fixture(scope="session")
def gpt2_folder():
    return find_model("openai-community/gpt2").folder


@pytest.fixture(scope="session")
def make_tiny(tmp_path_factory):
    """Save a random model with a few hundred tokens, which loads in a moment."""
    words = ByteLevelBPETokenizer()
    words.train_from_iterator(["so positive negative Review fine dull"] * 2, show_progress=False)

    def make(kind="llama", template=None, stored=torch.float32, **sizes):
        tokenizer = PreTrainedTokenizerFast(
            tokenizer_object=words._tokenizer,
            bos_token="<s>",
            eos_token="<end>",
            add_bos_token=True,
        )
        tokenizer.chat_template = template
        small = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2}
        small |= {"num_attention_heads": 4, "num_key_value_heads": 2, "initializer_range": 0.2}
        small |= {"vocab_size": len(tokenizer), "pad_token_id": None}
        small |= {"bos_token_id": tokenizer.bos_token_id, "eos_token_id": tokenizer.eos_token_id}
        torch.manual_seed(0)
        model = AutoModelForCausalLM.from_config(AutoConfig.for_model(kind, **small | sizes))
        folder = tmp_path_factory.mktemp("model") / kind
        model.to(stored).save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return folder

    return make


class Reference:
    """transformers alone, with none of our code."""

    def __init__(self, folder):
        self.tokenizer = AutoTokenizer.from_pretrained(folder)
        self.model = AutoModelForCausalLM.from_pretrained(
            folder, dtype=torch.float32, attn_implementation="eager"
        )

    @torch.inference_mode()
    def log_probability(self, prompt, label):
        start = len(self.tokenizer(prompt).input_ids)
        ids = self.tokenizer(prompt + label, return_tensors="pt").input_ids
        scores = self.model(ids[:, :-1]).logits[0, start - 1 :].log_softmax(-1)
        return scores.gather(1, ids[0, start:, None]).sum().item()

    def generate(self, prompt, count):
        inputs = self.tokenizer(prompt, return_tensors="pt")
        ids = self.model.generate(**inputs, max_new_tokens=count, do_sample=False)
        text = self.tokenizer.decode(ids[0, inputs.input_ids.shape[1] :])
        return text.removesuffix(self.tokenizer.eos_token)


@pytest.fixture(scope="session")
def reference():
    return Reference
