"""Other ways to score the same prompts. Each returns log-probabilities (items, labels) and seconds.

Models are loaded and warmed up outside the timing.
"""

import copy
import tempfile
import time
from os.path import commonprefix

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer


def timed(function, prompts):
    function(prompts[:2])
    start = time.perf_counter()
    return np.array(function(prompts)), time.perf_counter() - start


def lm_eval_model(name):
    from lm_eval.models.huggingface import HFLM

    return HFLM(name, dtype="float32", device="cpu")


def lm_eval(model, prompts, labels, batch_size):
    from lm_eval.api.instance import Instance

    def score(prompts):
        requests = [
            Instance("loglikelihood", {}, (p, label), 0) for p in prompts for label in labels
        ]
        scores = [score for score, _ in model.loglikelihood(requests, disable_tqdm=True)]
        return np.reshape(scores, (len(prompts), len(labels)))

    model.batch_size_per_gpu = batch_size
    return timed(score, prompts)


def load(name):
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    return model, AutoTokenizer.from_pretrained(name)


@torch.inference_mode()
def plain(model, tokenizer, prompts, labels, chat=False):
    """One forward pass for each prompt and different beginning of a label; not timed."""
    rows = []
    for prompt in prompts:
        if chat:
            message = [{"role": "user", "content": prompt}]
            prompt = tokenizer.apply_chat_template(
                message, tokenize=False, add_generation_prompt=True
            )
        start, passes, row = len(tokenizer(prompt).input_ids), {}, []
        for label in labels:
            ids = tokenizer(prompt + label).input_ids
            if (stem := tuple(ids[:-1])) not in passes:
                logits = model(torch.tensor([stem]), logits_to_keep=len(ids) - start).logits
                passes[stem] = logits[0].log_softmax(-1)
            row.append(passes[stem][range(len(ids) - start), ids[start:]].sum().item())
        rows.append(row)
    return np.array(rows)


def cached_prefix(model, tokenizer, prompts, labels, batch_size=16):
    """transformers with the prefix's keys and values kept, and batches sorted by length."""
    label_ids = [tokenizer(label).input_ids[0] for label in labels]

    @torch.inference_mode()
    def score(prompts):
        ids = tokenizer(prompts).input_ids
        shared = len(commonprefix(ids))  # noqa: RUF071
        cache = model.base_model(torch.tensor([ids[0][:shared]]), use_cache=True).cache
        order, scores = np.argsort([len(each) for each in ids]), np.empty((len(ids), len(labels)))
        for batch in np.array_split(order, range(batch_size, len(ids), batch_size)):
            own = [torch.tensor(ids[index][shared:]) for index in batch]
            copied = copy.deepcopy(cache)
            copied.batch_repeat_interleave(len(batch))
            padded = torch.nn.utils.rnn.pad_sequence(own, batch_first=True)
            hidden = model.base_model(padded, cache=copied).last_hidden_state
            last = hidden[range(len(batch)), [len(each) - 1 for each in own]]
            scores[batch] = model.lm_head(last).log_softmax(-1)[:, label_ids]
        return scores

    return timed(score, prompts)


def ctranslate(name, prompts, labels):
    """CTranslate2 with the prefix as its cached static prompt, and one step of generation."""
    import ctranslate2

    tokenizer = AutoTokenizer.from_pretrained(name)
    label_ids = [tokenizer(label).input_ids[0] for label in labels]
    with tempfile.TemporaryDirectory() as folder:
        ctranslate2.converters.TransformersConverter(name).convert(folder, force=True)
        generator = ctranslate2.Generator(
            folder, compute_type="float32", intra_threads=torch.get_num_threads()
        )

    def score(prompts):
        tokens = [tokenizer.tokenize(prompt) for prompt in prompts]
        shared = len(commonprefix(tokens))  # noqa: RUF071
        # A batch is read in one pass only as far as its shortest prompt, so lengths are equal.
        scores = np.empty((len(prompts), len(labels)))
        for length in set(map(len, tokens)):
            batch = [index for index, each in enumerate(tokens) if len(each) == length]
            results = generator.generate_batch(
                [tokens[index][shared:] for index in batch],
                static_prompt=tokens[0][:shared],
                max_length=1,
                include_prompt_in_result=False,
                return_logits_vocab=True,
            )
            logits = torch.tensor(np.array([np.array(each.logits[0][0]) for each in results]))
            scores[batch] = logits.log_softmax(-1)[:, label_ids]
        return scores

    return timed(score, prompts)


def best_product_rate():
    """The best FLOP/s that float32 products of a model's shapes keep up, by either library."""
    from shotstats.scoring import process
    from shotstats.scoring.local import kernels

    process.claim()
    process.keep_freed_pages()
    rates = []
    for rows, inner, outer in (512, 768, 3072), (1024, 3072, 768), (1024, 1024, 4096):
        x, weight = torch.randn(rows, inner), torch.randn(outer, inner)
        for product, right in (
            (torch.nn.functional.linear, weight),
            (kernels.product, kernels.pack(weight)),
        ):
            product(x, right)
            start, count = time.perf_counter(), 0
            while (seconds := time.perf_counter() - start) < 0.4:
                product(x, right)
                count += 1
            rates.append(2 * rows * inner * outer * count / seconds)
    return max(rates)
