"""Templates written to behave as some published ones do."""

from dataclasses import replace

import pytest

import shotstats
from shotstats import ShotstatsError
from shotstats.runs.batches import Batch
from shotstats.scoring.local.backend import LocalBackend
from shotstats.scoring.local.chat import check_chat
from shotstats.scoring.local.engine import Engine
from shotstats.scoring.local.options import LocalOptions
from shotstats.scoring.local.revised import revised_uses
from shotstats.scoring.local.survey import Probe
from shotstats.scoring.local.tokens import Tokens
from shotstats.tasks.generated import answer
from shotstats.tasks.query import Decoding, Prefix, Query


def tagged(reply="", invitation="", first=""):
    return (
        "{{ bos_token }}" + first + "{% for m in messages %}[{{ m.role }}]\n"
        "{% if m.role == 'assistant' and loop.last %}" + reply + "{% endif %}"
        "{{ m.content }}{{ eos_token }}{% endfor %}"
        "{% if add_generation_prompt %}[assistant]\n" + invitation + "{% endif %}"
    )


EMPTY = "<think>\n\n</think>\n\n"
TEMPLATES = {
    "plain": tagged(first="{% if messages[0].role != 'system' %}Be kind.{% endif %}"),
    "qwen3": tagged(EMPTY, "{% if enable_thinking is false %}" + EMPTY + "{% endif %}"),
    "r1": tagged(invitation="<think>\n"),
    "harmony": tagged("<final>"),
    "uninviting": "{{ bos_token }}{% for m in messages %}{{ m.role }}: {{ m.content }}"
    "{{ eos_token }}{% endfor %}",
    # A space before each reply, and the system prompt only in a user's message that comes last.
    "mistral": "{{ bos_token }}{% for m in messages %}{% if m.role == 'user' %}[I] "
    "{% if loop.last and messages[0].role == 'system' %}{{ messages[0].content }} {% endif %}"
    "{{ m.content }}[/I]{% elif m.role == 'assistant' %} {{ m.content }}{{ eos_token }}"
    "{% endif %}{% endfor %}",
}
CHAT = Prefix(text="", chat=True, system="Grade.", turns=(("dull", "negative"),))
QUERY = Query("fine", ("positive", "1"))


@pytest.fixture(scope="module")
def folder(make_tiny):
    return make_tiny()


@pytest.fixture(scope="module")
def under(folder):
    tokens = Tokens(folder)

    def with_template(template):
        tokens.tokenizer.chat_template = TEMPLATES.get(template, template)
        return tokens

    return with_template


@pytest.mark.parametrize("name", TEMPLATES)
def test_a_label_is_scored_as_the_template_writes_the_exchange(under, name):
    tokens, prefix = under(name), replace(CHAT, system="" if name == "mistral" else CHAT.system)
    [choice] = tokens.choices(prefix, [QUERY])
    for label, ids in zip(QUERY.labels, choice.labels, strict=True):
        exchange = [*prefix.messages(QUERY.text), {"role": "assistant", "content": label}]
        whole = tokens.tokenizer.apply_chat_template(exchange, return_dict=False)
        assert [*choice.context, *ids, tokens.tokenizer.eos_token_id] == whole
        assert tokens.tokenizer.decode(ids) == " " * (name in {"mistral", "uninviting"}) + label
    assert choice.context.count(tokens.tokenizer.bos_token_id) == 1


def test_a_system_prompt_that_an_exchange_would_lose_is_kept(under):
    [text] = under("mistral").rendered(CHAT, [QUERY]).texts
    assert text == "<s>[I] dull[/I] negative<end>[I] Grade. fine[/I]"


@pytest.mark.parametrize(
    ("name", "off", "on"), [("qwen3", EMPTY, ""), ("r1", "", "<think>\n"), ("plain", "", "")]
)
def test_thinking_is_off_unless_asked_for(under, name, off, on):
    for thinking, ending in (False, off), (True, on):
        rendered = under(name).rendered(replace(CHAT, thinking=thinking), [Query("fine", ())])
        assert rendered.texts[0].endswith("fine<end>[assistant]\n" + ending)
        assert rendered.thought == (ending if thinking else "")


@pytest.mark.parametrize(
    ("template", "message"),
    [
        (
            tagged(
                first="{{ raise_exception('No system') if messages[0].role == 'system' else '' }}"
            ),
            r"cannot take a system prompt \(No system\)\. Move",
        ),
        (
            "{% for m in messages if m.role != 'system' %}{{ m.content }}{% endfor %}",
            "a system prompt .it leaves text out",
        ),
        (
            "{% for m in messages if m.role != 'assistant' %}{{ m.content }}{% endfor %}",
            "examples as turns .it leaves text out",
        ),
        ("{% if %}", "a user's message"),
    ],
)
def test_what_a_template_rejects_or_drops_is_refused(under, template, message):
    with pytest.raises(ShotstatsError, match=message):
        check_chat(under(template).tokenizer, CHAT, "model", "wording")


def test_a_template_that_prints_the_date_gets_a_fixed_one(under):
    template = "\n{{ strftime_now('%d %b %Y, %B %-d') if strftime_now is defined }}"
    [text] = under(template).rendered(CHAT, [QUERY]).texts
    assert text == "\n01 Jan 2025, January 1"


def test_the_prompt_is_shown_with_its_default_system_prompt(make_tiny):
    backend = LocalBackend(str(make_tiny(template=TEMPLATES["plain"])), LocalOptions())
    shown = backend.shown(Prefix(text="So: ", chat=True), QUERY)
    assert shown == "<s>Be kind.[user]\nSo: fine<end>[assistant]\n"


def test_no_stop_applies_in_reasoning_that_the_prompt_opened(make_tiny):
    prefix, query = replace(CHAT, thinking=True), Query("fine", ())
    probe = Probe(prefix, [QUERY], longest=99)
    engine = Engine(make_tiny(template=TEMPLATES["r1"]), LocalOptions(), probe)
    decoding = Decoding(stop=tuple(map(chr, [*range(1, 128), 0xFFFD])), max_tokens=20)
    batch = Batch(key="", prefix=prefix, queries={"": query}, decoding=decoding)
    reply = next(engine.run([[batch]])).scores[""]
    assert len(reply["ends"]) == 20
    assert (answer(reply, decoding).finish, answer(reply, decoding).output) == ("length", "")


@pytest.mark.parametrize(
    ("name", "uses"),
    [
        ("plain", []),
        ("mistral", ["chat labels"]),
        ("qwen3", ["chat labels", "chat replies"]),
        ("r1", ["chat labels", "chat replies"]),
        (None, []),
    ],
)
def test_only_what_was_scored_wrongly_is_revised(under, name, uses):
    assert revised_uses(under(name), "float32") == uses


@pytest.mark.parametrize(("name", "again"), [("plain", False), ("mistral", True)])
def test_a_folder_of_the_first_release_keeps_only_its_right_scores(
    make_tiny, write_study, tmp_path, monkeypatch, caplog, name, again
):
    study = write_study(
        make_tiny(template=TEMPLATES[name]),
        wordings={"plain": {"instruction": "Classify.", "chat": True}},
        design={"shots": 0, "items": 2},
    )
    with monkeypatch.context() as patch:
        patch.setattr("shotstats.scoring.local.revised.revised_uses", lambda *_: None)
        [first] = shotstats.score(study, tmp_path / "run").result.models
    run = shotstats.score(study, tmp_path / "run").result
    assert run.models[0].texts == again * first.texts / 2  # the other wording is no chat
    assert ("wrongly for chat labels" in caplog.text) == again
    assert len(run.table().frame) == 4
    assert shotstats.score(study, tmp_path / "run").result.models[0].texts == 0
