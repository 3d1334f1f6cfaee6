"""Calls a second to a mock on loopback, 32 at once: ours, lm-eval's and Inspect's.

    python -m benchmarks.scoring.hosted [PYTHON]

PYTHON is that of an environment with lm-eval[api], inspect-ai and openai. The mock is in this
process, and each client in its own. Rates run from the first request to the last reply, as the mock
sees them, so they leave out each client's start-up and its work on the results.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.measure import table
from benchmarks.scoring.chat_mock import ChatMock, completion

AT_ONCE = 32

OURS = """
import shotstats
study = {
    "models": ["mock:m"],
    "data": {"items": "items.jsonl", "answer": "target"},
    "prompt": {"template": "{input} {answer}"},
}
shotstats.score(study, "run", budget="10min", concurrency=AT_ONCE)
"""
LM_EVAL = """
import json, os
from lm_eval.api.instance import Instance
from lm_eval.models.openai_completions import LocalChatCompletion
address = os.environ["MOCK_BASE_URL"] + "/chat/completions"
model = LocalChatCompletion(base_url=address, model="m", num_concurrent=AT_ONCE)
chats = [[{"role": "user", "content": json.loads(line)["input"]}] for line in open("items.jsonl")]
asked = [(model.apply_chat_template(chat), {"until": ["\\n"]}) for chat in chats]
model.generate_until([Instance("generate_until", {}, each, 0) for each in asked])
"""
INSPECT = """
from inspect_ai import Task, eval
from inspect_ai.dataset import json_dataset
from inspect_ai.scorer import match
task = Task(json_dataset("items.jsonl"), scorer=match())
[log] = eval(task, model="openai-api/mock/m", max_connections=AT_ONCE, display="none")
assert log.status == "success", log.error
"""


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def measured(python, code, *, calls, delay):
    """Return the calls a second, and the client's milliseconds of CPU a call."""
    marks = []

    def answer(_):
        if not marks:
            marks.append((time.perf_counter(), cpu_seconds(client.pid)))
        last = len(mock.bodies) == calls
        time.sleep(delay)
        if last:
            marks.append((time.perf_counter(), cpu_seconds(client.pid)))
        return completion("yes")

    with ChatMock(answer) as mock, tempfile.TemporaryDirectory() as folder:
        items = (json.dumps({"input": f"Is {n} a number?", "target": "yes"}) for n in range(calls))
        Path(folder, "items.jsonl").write_text("\n".join(items))
        client = subprocess.Popen(
            [python, "-c", code.replace("AT_ONCE", str(AT_ONCE))],
            cwd=folder,
            env={
                "HOME": folder,
                "MOCK_BASE_URL": mock.address,
                "MOCK_API_KEY": "none",
                "PYTHONPATH": os.environ.get("PYTHONPATH", ""),
            },
            stderr=subprocess.PIPE,
            text=True,
        )
        errors = client.communicate()[1]
        mock.shutdown()
    if client.returncode or len(mock.bodies) != calls:
        raise RuntimeError(f"{len(mock.bodies)} of {calls} calls were made.\n{errors[-2000:]}")
    (start, cpu_start), (end, cpu_end) = marks[0], marks[-1]
    return calls / (end - start), 1000 * (cpu_end - cpu_start) / calls


def main(peers=None):
    clients = {"shotstats": (sys.executable, OURS)}
    if peers:
        clients |= {"lm-eval": (peers, LM_EVAL), "Inspect": (peers, INSPECT)}
    rows = []
    for name, client in clients.items():
        slow, _ = measured(*client, calls=1280, delay=0.2)
        fast, cpu = measured(*client, calls=1000, delay=0)
        rows.append(
            {
                "client": name,
                "share of the ideal, at 200 ms": f"{slow / (AT_ONCE / 0.2):.1%}",
                "calls a second, at 0 ms": f"{fast:,.0f}",
                "CPU a call": f"{cpu:.2f} ms",
            }
        )
    table(rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
