import pytest

from shotstats import ShotstatsError
from shotstats.study.file import load_study
from shotstats.study.schedule import make_schedule


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"design": {"shot": 4}}, "design: unknown key 'shot'. Did you mean 'shots'"),
        ({"model": "x", "seeds": 1}, "unknown key 'seeds'. Did you mean 'seed'"),
        ({"wordings": {"x": {"instructions": "a"}}}, "wordings.x: unknown key 'instructions'"),
        ({"design": {"orders": "every"}}, 'design.orders: give a whole number from 1 up, or "all"'),
        ({"design": {"sets": 0}}, "design.sets: give a whole number"),
        ({"design": {"shots": -1}}, "design.shots: input should be greater than or equal to 0"),
        ({"design": {"items": 13}}, "only 12 items"),
        ({"design": {"items": 5, "items_per_set": 6}}, "items_per_set is 6, but there are only 5"),
        ({"design": {"shots": 12, "orders": "all"}}, "the limit is 200,000"),
        ({"design": {"shots": 20}}, "gives 0 different balanced sets of 20"),
        ({"design": {"sets": [[0, 99]]}}, "no rows '99'"),
        ({"design": {"sets": [[0, 1, 2]]}}, "as many rows as design.shots"),
        ({"analysis": {"baseline": "plane"}}, "Did you mean 'plain'"),
        ({"analysis": {"margin": 2}}, "0.02"),
        ({"data": {"items": None}}, "data.items: this key is missing"),
        ({"data": {"items": "nowhere.csv"}}, "no data file"),
        ({"data": {"examples": None}}, "set shots = 0"),
        ({"data": {"label": "lable"}}, "lable"),
        ({"prompt": {"template": "{txt} {label}"}}, "txt"),
        ({"prompt": {"template": "{text}"}}, r"must hold \{label\} exactly once"),
        ({"prompt": {"template": "{label} {text}"}}, "shows nothing of the item"),
        ({"prompt": {"template": "{text} { {label}"}}, "braces that are text"),
        ({"prompt": {"template": "{text} {Label} {label}"}}, "shows the right answer"),
        ({"prompt": {"labels": {"0": "a", "2": "b"}}}, "row 1 .* has the class '1'"),
        ({"prompt": {"labels": {"0": "a", "1": "a "}}}, "a word of its own"),
        ({"prompt": {"labels": None}}, "either prompt.labels"),
        ({"wordings": {"x": {"labels": {"0": "a", "5": "b"}}}}, "a word for each of '0', '1'"),
        ({"wordings": {"x": ["a", "a"]}}, "listed twice"),
        ({"generation": {"stop": "."}}, "data.answer"),
    ],
)
def test_a_mistake_is_named_with_its_remedy(write_study, changes, message):
    with pytest.raises(ShotstatsError, match=message):
        make_schedule(load_study(write_study(**changes)))


def test_a_mistake_exits_with_status_2_before_any_model_is_sought(write_study, cli, tmp_path):
    study = write_study("./no-such-model", design={"shot": 1})
    done = cli("score", study, "-o", tmp_path / "run")
    assert (done.status, done.out) == (2, "")
    assert "'shots'" in done.err
    assert not (tmp_path / "run").exists()


def test_broken_toml_is_named_with_its_line(tmp_path):
    (tmp_path / "study.toml").write_text("seed = 0\nmodels = [")
    with pytest.raises(ShotstatsError, match="not valid TOML"):
        load_study(tmp_path)


def test_a_byte_order_mark_and_windows_line_ends_change_nothing(write_study):
    path = write_study()
    clean = load_study(path)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert load_study(path) == clean


def test_a_table_inherits_from_the_baseline(write_study):
    study = load_study(write_study(wordings={"terse": {"template": "{text} => {label}"}}))
    assert study.variants["terse"].instruction == ["Classify each review."]
    assert study.variants["terse"].labels == study.variants["plain"].labels


def typed(folder, **lines):
    keys = {"items": '"a.csv"', "template": r'"{text}\n{label}"', "plain": '""'} | lines
    (folder / "study.toml").write_text(
        "[data]\nitems = {items}\n[prompt]\ntemplate = {template}\nlabels = ['a', 'b']\n"
        "[wordings]\nplain = {plain}\n".format(**keys),
        encoding="utf-8",
    )
    return folder


@pytest.mark.parametrize(
    ("lines", "remedy"),
    [
        ({"plain": "“Be kind.”"}, "curly quotes"),
        ({"items": '"a.csv”'}, "curly quotes"),
        ({"items": "‘a.csv’"}, "curly quotes"),
        ({"items": r'"C:\Users\me\a.csv"'}, "forward slashes"),
        ({"items": r'"D:\data\a.csv"'}, "forward slashes"),
        ({"items": r'"data\test.csv"'}, "forward slashes"),
        ({"items": r"'data\new.csv'"}, "forward slashes"),
        ({"template": r"'{text}\nAnswer: {label}'"}, "prompt.template: between single quotes"),
        ({"plain": r"['One.', 'Two.\nthree']"}, "wordings.plain: between single quotes"),
        ({"plain": r"{ separator = '\n\n' }"}, "wordings.plain.separator: between single"),
    ],
)
def test_quotes_and_backslashes_as_people_type_them_get_their_remedy(tmp_path, lines, remedy):
    with pytest.raises(ShotstatsError, match=remedy):
        make_schedule(load_study(typed(tmp_path, **lines)))


@pytest.mark.parametrize(
    ("written", "meant"),
    [(r'"It’s “\\n”"', r"It’s “\n”"), (r"'Is $a \neq b$?'", r"Is $a \neq b$?")],
)
def test_quotes_and_backslashes_that_are_meant_are_kept(tmp_path, written, meant):
    assert load_study(typed(tmp_path, plain=written)).variants["plain"].instruction == [meant]
