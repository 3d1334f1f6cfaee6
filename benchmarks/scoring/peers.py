"""Other ways to answer the same prompts. Each returns its results, and the seconds that they took.

Labels get log-probabilities, (items, labels). Models are loaded and warmed up outside the timing.
"""

import copy
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from os.path import commonprefix
from tempfile import TemporaryDirectory

import httpx2
import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

_LLAMA_CONTEXT = 1024


def timed(function, prompts):
    function([prompts[0][:40]])
    start = time.perf_counter()
    return np.array(function(prompts)), time.perf_counter() - start


def lm_eval_model(name, precision="float32"):
    from lm_eval.models.huggingface import HFLM

    return HFLM(name, dtype=precision, device="cpu")


def lm_eval(model, prompts, labels, batch_size=4):
    from lm_eval.api.instance import Instance

    def score(prompts):
        requests = [
            Instance("loglikelihood", {}, (p, label), 0) for p in prompts for label in labels
        ]
        scores = [score for score, _ in model.loglikelihood(requests, disable_tqdm=True)]
        return np.reshape(scores, (len(prompts), len(labels)))

    model.batch_size_per_gpu = batch_size
    return timed(score, prompts)


def lm_eval_replies(model, prompts, most):
    from lm_eval.api.instance import Instance

    def generate(some):
        options = {"until": [], "max_gen_toks": most if some is prompts else 2}
        requests = [Instance("generate_until", {}, (prompt, options), 0) for prompt in some]
        return model.generate_until(requests, disable_tqdm=True)

    model.batch_size_per_gpu = len(prompts)
    return timed(generate, prompts)


def llama_replies(server, file, prompts, most):
    """llama.cpp's server with a slot for each prompt, which already holds what they all share."""
    shared = commonprefix(prompts).rstrip()  # noqa: RUF071
    with (
        TemporaryDirectory() as folder,
        _llama_server(server, file, len(prompts), folder) as client,
    ):

        def post(path, **request):
            return client.post(path, json=request).raise_for_status().json()

        post("/completion", prompt=shared, n_predict=1, id_slot=0)
        for slot in range(len(prompts)):
            post(f"/slots/{slot}?action={'restore' if slot else 'save'}", filename="prefix")
        start = time.perf_counter()
        answers = post("/completion", prompt=prompts, n_predict=most, temperature=0)
        seconds = time.perf_counter() - start
    answers = answers if len(prompts) > 1 else [answers]
    assert all(each["timings"]["cache_n"] for each in answers), "the prefix was read again"
    return [each["content"] for each in sorted(answers, key=lambda x: x["index"])], seconds


@contextmanager
def _llama_server(server, file, slots, folder):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} -t {torch.get_num_threads()} --cache-ram 0"
    options += f" -np {slots} -c {slots * _LLAMA_CONTEXT} --log-disable"
    client = httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=None, trust_env=False)
    command = [server, "-m", file, "--slot-save-path", folder, *options.split()]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process, client:
        try:
            while process.poll() is None:
                with suppress(httpx2.TransportError):
                    if client.get("/health").is_success:
                        break
                time.sleep(0.1)
            yield client
        finally:
            process.kill()


def cached_prefix(name, prompts, labels, batch_size=16):
    """transformers with the prefix's keys and values kept, and batches sorted by length.

    It scores each label's first token.
    """
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    tokenizer = AutoTokenizer.from_pretrained(name)
    label_ids = [tokenizer(label).input_ids[0] for label in labels]

    @torch.inference_mode()
    def score(prompts):
        ids = tokenizer(prompts).input_ids
        shared = min(len(commonprefix(ids)), len(ids[0]) - 1)  # noqa: RUF071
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
