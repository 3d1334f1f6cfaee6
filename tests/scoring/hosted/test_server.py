"""Hosted studies against a mock on loopback. The default address is inspected, never called."""

import json
import os
import random
import subprocess
import sys
import threading
import time
from collections import Counter
from email.utils import formatdate
from itertools import count, pairwise
from typing import get_args

import pandas as pd
import pytest
from openai.types.chat import ChatCompletion
from openai.types.chat.chat_completion import Choice
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming as Params
from pydantic import TypeAdapter

import shotstats
from benchmarks.scoring.chat_mock import completion, error
from shotstats import ShotstatsError
from shotstats.runs.folder import RunFolder
from shotstats.runs.journal import read_journal
from shotstats.scoring.hosted import server

KEY = "sk-test/0123456789abcdef"
PRICES = {"mock:m": {"input": 1000, "output": 2000}}


def table(*arguments, **options):
    return shotstats.score(*arguments, **options).result.table().frame


def notes(done):
    return {note.code: note for note in done.note_values}


def asked(body):
    return tuple(message["content"] for message in body["messages"])


def test_replies_are_read_priced_and_paid_for_once(serve, tickets, run):
    mock, study = serve(), tickets()
    assert table(study, run)["cost"].isna().all()
    frame = table(tickets(prices=PRICES), run)
    assert len(mock.bodies) == len(frame) == 20
    assert frame.groupby("wording")["correct"].mean().to_dict() == {"a": 0.5, "b": 1}
    assert frame[
        ["input_tokens", "output_tokens", "cost"]
    ].drop_duplicates().to_numpy().tolist() == [[20, 2, 0.024]]
    assert frame["seconds"].gt(0).all()
    assert ("Be careful.", "crash 7") in map(asked, mock.bodies)
    assert [path.name for path in (run / "scores").iterdir()] == ["replies.log"]


def test_what_is_sent_and_read_is_in_the_specification(serve, tickets, run):
    mock = serve()
    table(tickets(2, generation={"temperature": 0.7}, design={"repeats": 2}), run)
    assert len({(*asked(body), body["seed"]) for body in mock.bodies}) == 8
    for body in mock.bodies:
        checked = TypeAdapter(Params).validate_python(body, strict=True)
        assert checked | {"messages": body["messages"]} == body
    whole = ChatCompletion.model_validate(completion("x", refusal="y")[1]).model_dump()
    read = server.Completion.model_validate(whole).model_dump()
    assert None not in (*read["usage"].values(), *read["choices"][0]["message"].values())
    assert server._FINISHES.keys() <= set(get_args(Choice.model_fields["finish_reason"].annotation))


def test_wordings_are_interleaved_as_they_are_exported(serve, tickets, run, tmp_path):
    mock, study = serve(), tickets(40)
    table(study, run, concurrency=1)
    systems, texts = zip(*map(asked, mock.bodies), strict=True)
    assert texts[::2] == texts[1::2]
    assert Counter(systems[::2]) == {"Sort it.": 20, "Be careful.": 20}
    assert 4 < sum("crash" in text for text in texts[:40:2]) < 16
    shotstats.prompts(study, tmp_path / "p.jsonl")
    exported = pd.read_json(tmp_path / "p.jsonl", lines=True)["messages"]
    assert list(map(json.loads, exported)) == [body["messages"] for body in mock.bodies]


def test_every_way_that_a_reply_can_end_is_counted(serve, sorter, tickets, run):
    odd = {
        "refund 0": completion(None, refusal="I cannot discuss billing."),
        "refund 1": completion("billing", "content_filter"),
        "refund 2": error(400, "The prompt was filtered.", code="content_filter"),
        "refund 3": completion("Let me see. This", "length"),
        "refund 4": completion("billing or bug", model="mock-2"),
        "crash 5": error(400, "This model's maximum context length is 8 tokens."),
        "crash 6": completion(None),
    }
    mock = serve(lambda body: odd.get(asked(body)[1]) or sorter(body))
    done = shotstats.score(study := tickets(), run)
    assert {code: note.fields.get("n") for code, note in notes(done).items()} == {
        "failed_calls": 4,
        "refused_replies": 2,
        "filtered_replies": 4,
        "cut_off": None,
        "unreadable_replies": 4,
        "model_changed": None,
    }
    found = done.result.table()
    assert set(found.caveats) == set(done.note_values) - {notes(done)["unreadable_replies"]}
    correct = found.frame.query("wording == 'b'").set_index("item")["correct"].fillna(-1)
    assert correct.tolist() == [0, 0, 0, 0, 0, -1, -1, 1, 1, 1]

    odd.clear()
    mock.bodies.clear()
    assert table(study, run)["correct"].notna().all()
    assert Counter(asked(body)[1] for body in mock.bodies) == {"crash 5": 2, "crash 6": 2}
    mock.bodies.clear()
    table(tickets(generation={"max_tokens": 2000}), run)
    assert [asked(body)[1] for body in mock.bodies] == ["refund 3"] * 2


def test_one_wording_may_fail_throughout_and_again(serve, sorter, tickets, run):
    serve(lambda body: error(500) if "careful" in asked(body)[0] else sorter(body))
    for _ in range(2):
        frame = table(tickets(30), run)
        assert frame.groupby("wording")["correct"].count().to_dict() == {"a": 30, "b": 0}
        assert len(frame) == 60


@pytest.mark.parametrize(
    ("response", "message", "most_calls"),
    [
        (error(401, f"Incorrect key {KEY}, or sk-te****cdef"), "Check MOCK_API_KEY", 1),
        (error(404, "No such thing.", code="model_not_found"), "no model 'm'", 1),
        (error(400, "m is not a valid model ID"), "no model 'm'", 1),
        (error(429, "Check your plan.", code="insufficient_quota"), "quota or credit", 1),
        ((404, {"detail": "Not here."}), "HTTP 404: Not here", 1),
        ((401, b"<h1>Who?</h1>"), "HTTP 401: <h1>Who", 1),
        (error(402), "quota or credit", 1),
        (error(429, headers={"retry-after": 7200}), "no call for 120 minutes", 1),
        (error(400, "Roles must alternate."), "in a row gave no answer.*alternate", 60),
        (completion("", "length"), "Raise max_tokens", 60),
    ],
)
def test_what_no_call_can_survive_stops_the_run(
    serve, tickets, run, monkeypatch, response, message, most_calls
):
    monkeypatch.setenv("MOCK_API_KEY", KEY)
    mock = serve(lambda _: response)
    with pytest.raises(ShotstatsError, match=message) as raised:
        shotstats.score(tickets(100), run)
    assert len(mock.bodies) <= most_calls
    assert "cdef" not in str(raised.value)


def test_a_server_that_is_not_there_is_said_at_once(serve, tickets, run):
    with pytest.raises(ShotstatsError, match="Set the environment variable MOCK_BASE_URL"):
        shotstats.score(tickets(), run)
    mock = serve()
    mock.shutdown()
    mock.server_close()
    with pytest.raises(ShotstatsError, match="No server answers"):
        shotstats.score(tickets(), run)


def test_parameters_that_a_model_refuses_are_left_out_and_said(serve, sorter, tickets, run):
    def strict(body):
        for name in body.keys() & {"max_tokens", "stop", "temperature"}:
            return error(400, f"Unsupported parameter: '{name}'.", param=name)
        return sorter(body)

    mock = serve(strict)
    assert notes(shotstats.score(tickets(), run)).keys() == {"temperature_refused"}
    assert (len(mock.bodies), mock.bodies[-1]["max_completion_tokens"]) == (22, 1024)
    with pytest.raises(ShotstatsError, match="takes no temperature"):
        shotstats.score(tickets(generation={"temperature": 0.5}), run)


def test_a_key_goes_to_its_own_provider_alone(serve, tickets, run, monkeypatch):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: secret\nX-Gateway: secret")
    for name in "API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID":
        monkeypatch.setenv(f"OPENAI_{name}", f"secret {name}")
    monkeypatch.setenv("MY_HOST_API_KEY", KEY + "\n")
    keyless, own, openai = serve(), serve(provider="MY_HOST"), serve(provider="OPENAI")
    table(tickets(2, models=["mock:m", "my-host:m", "openai:m"]), run)
    sent = [{each.get("authorization") for each in m.headers} for m in (keyless, own, openai)]
    assert sent == [{None}, {f"Bearer {KEY}"}, {"Bearer secret API_KEY"}]
    assert "secret" not in str(keyless.headers + own.headers)
    own_headers = [openai.headers[0][name] for name in ("openai-project", "x-gateway")]
    assert own_headers == ["secret PROJECT_ID", "secret"]

    serve(lambda _: error(307, headers={"location": f"{own.address}/chat/completions"}))
    with pytest.raises(ShotstatsError, match="redirects"):
        shotstats.score(tickets(4), run)
    assert len(own.bodies) == 4


def test_openai_has_its_usual_address_and_needs_a_key(monkeypatch):
    with pytest.raises(ShotstatsError, match="OPENAI_API_KEY"):
        server.Server("openai", "m")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with (found := server.Server("openai", "m")).client:
        assert found.url == "https://api.openai.com/v1/chat/completions"
        assert found._limit_names[0] == "max_completion_tokens"


def test_a_key_that_a_server_echoes_is_written_nowhere(serve, tickets, run, monkeypatch, cli):
    monkeypatch.setenv("MOCK_API_KEY", KEY)
    echoes = [completion(f"bug {KEY}", model=KEY), error(400, "x" * 290 + KEY), (200, KEY.encode())]
    serve(lambda body: echoes[int(asked(body)[1][-1]) % 3])
    done = cli("score", tickets(), "-o", run, "--csv")
    assert done.status == 0
    written = b"".join(path.read_bytes() for path in run.rglob("*") if path.is_file())
    assert b"bug [key]" in written
    assert KEY[:8].encode() not in written + (done.out + done.err).encode()


def test_nothing_is_sent_while_the_server_asks_to_be_left_alone(serve, sorter, tickets, run):
    times = []

    def answer(body):
        times.append(time.monotonic())
        return error(429, headers={"retry-after": "0.3"}) if len(times) == 3 else sorter(body)

    serve(answer)
    assert table(tickets(3), run, concurrency=1)["correct"].notna().all()
    assert [later - earlier for earlier, later in pairwise(times)][2] >= 0.3
    later = {"retry-after": formatdate(time.time() + 60, usegmt=True)}
    assert 30 < server._retry_after(later) <= 60


def test_calls_at_once_come_down_to_the_servers_limit(serve, sorter, tickets, run):
    slots = threading.Semaphore(4)

    def answer(body):
        if not slots.acquire(blocking=False):
            return error(429)
        time.sleep(0.03)
        slots.release()
        return sorter(body)

    mock = serve(answer)
    assert table(tickets(50), run)["correct"].count() == 100
    assert len(mock.bodies) < 170


def test_a_dry_run_calls_nothing_and_many_calls_need_a_budget(serve, tickets, run, cli):
    mock, study = serve(), tickets(1001, prices=PRICES)
    done = shotstats.score(study, run, dry_run=True)
    [row] = done.to_dict()["models"]
    assert (row["calls"], row["output_tokens"]) == (2002, 5 * 2002)
    assert row["dollars"] == pytest.approx(row["tokens"] / 1000 + row["output_tokens"] / 500)
    assert f"${row['dollars']:.2f}" in done.text
    assert "2,002 calls, for about $" in cli("run", study, "-o", run).err
    assert not mock.bodies
    assert not run.exists()


def test_a_budget_of_calls_counts_every_attempt(serve, sorter, tickets, run):
    turn = count()
    mock = serve(lambda body: error(500) if next(turn) % 4 == 3 else sorter(body))
    done = shotstats.score(tickets(50), run, budget="30calls")
    assert len(mock.bodies) == 30
    assert {"budget_reached", "unfinished"} <= notes(done).keys()


@pytest.mark.parametrize("tokens", [(20, 1024), (20, 2), (900, 1024), (0, 0)])
def test_a_budget_of_dollars_holds_with_calls_in_flight(serve, tickets, run, tokens):
    mock = serve(lambda _: completion("bug", tokens=tokens))
    prices = {"mock:m": {"input": 10, "output": 1}}
    shotstats.score(tickets(60, prices=prices), run, budget="$0.02")
    # Without a count from the server, a call is taken to have cost the most that it could.
    each = (10 * tokens[0] + tokens[1]) / 1e6 or 0.002
    assert 0.009 < len(mock.bodies) * each <= 0.02


def test_a_budget_of_time_does_not_wait_for_a_slow_call(serve, sorter, tickets, run):
    turn, over = count(), threading.Event()
    serve(lambda body: (next(turn) < 2 or over.wait(60)) and sorter(body))
    done = shotstats.score(tickets(), run, budget="2s")
    over.set()
    assert len(done.result.table().frame) == 2
    assert "budget_reached" in notes(done)


@pytest.mark.parametrize(
    ("budget", "message"),
    [
        *((text, "--budget takes") for text in ("", "5", "0calls", "$5min", "-1h", "$1,5")),
        ("$5", "needs the price of mock:m"),
        ("0.5calls", "too small"),
    ],
)
def test_a_budget_that_cannot_be_kept_is_refused(serve, tickets, run, budget, message):
    mock = serve()
    with pytest.raises(ShotstatsError, match=message):
        shotstats.score(tickets(), run, budget=budget)
    assert not mock.bodies


def test_a_line_that_was_cut_or_changed_is_asked_again(serve, tickets, run):
    mock, whole = serve(), table(study := tickets(), run).drop(columns="seconds")
    journal = run / "scores/replies.log"
    journal.write_bytes(journal.read_bytes().replace(b"billing", b"bug", 1)[:-9])
    pd.testing.assert_frame_equal(table(study, run).drop(columns="seconds"), whole)
    assert len(mock.bodies) in (21, 22)  # the two may be one line
    assert len(list(read_journal(journal))) == 20


# Forks, so that the imports are paid for once. Each child's id is read before it is killed.
_RUNS = """
import os, sys, shotstats
from shotstats.scoring.hosted import pace, server
pace.FIRST_WAIT, score = 0.002, shotstats.score
for address in sys.stdin:
    os.environ["MOCK_BASE_URL"] = address
    if not (child := os.fork()):
        print(os.getpid(), flush=True)
        score(*sys.argv[1:], timeout=0.3, concurrency=8)
        os._exit("torch" in sys.modules or "transformers" in sys.modules)
    print(os.waitpid(child, 0)[1], flush=True)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_faults_and_ten_kills_give_the_table_of_an_unbroken_run(serve, sorter, tickets, tmp_path):
    study, run, rng = tickets(75), tmp_path / "run", random.Random(0)
    serve()
    table(study, tmp_path / "unbroken")
    faults = [error(429), error(500), (200, b'{"choices": [{"mess'), completion(None), None]
    arrived, met = threading.Semaphore(0), set()

    def unreliable(body):
        arrived.release()
        if (fault := rng.randrange(25)) >= len(faults):
            return sorter(body)
        met.add(fault)
        return faults[fault] or time.sleep(0.5) or sorter(body)

    def saved():
        frame = RunFolder(run).table().frame.dropna(subset="correct")
        systems = frame["wording"].map({"a": "Sort it.", "b": "Be careful."})
        return set(zip(systems, frame["item"], strict=True))

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen([sys.executable, "-c", _RUNS, study, run], **pipes) as runs:
        kept = set()
        for kill in [*[True] * 10, False, False]:
            arrived, mock = threading.Semaphore(0), serve(unreliable)
            runs.stdin.write(mock.address + "\n")
            child = int(runs.stdout.readline())
            if kill:
                assert all(arrived.acquire(timeout=60) for _ in range(12))
                os.kill(child, 9)
            assert int(runs.stdout.readline()) == 9 * kill
            assert not kept & {(s, int(text.split()[1])) for s, text in map(asked, mock.bodies)}
            kept = saved()
    assert len(met) == len(faults)
    broken = pd.read_parquet(run / "predictions.parquet")
    expected = pd.read_parquet(tmp_path / "unbroken/predictions.parquet")
    assert expected["correct"].count() == 150
    pd.testing.assert_frame_equal(broken.drop(columns="seconds"), expected.drop(columns="seconds"))
