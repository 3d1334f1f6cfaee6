"""Whatever is wrong with one file among many, that file and its cause are named."""

import gzip
import re
import shutil

import pytest

from shotstats import ShotstatsError

POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1234\n"
DAMAGE = {
    "is empty": lambda _: b"",
    "Git LFS pointer": lambda _: POINTER,
    "truncated": lambda data: data[: len(data) // 2].rstrip(b"}\n"),
    "is not UTF-8 text": lambda data: bytes(len(data)),
}


@pytest.fixture
def copy(real, cases, tmp_path):
    """Copy the first file that a pattern matches, with those of its folder; return its path."""

    def call(pattern):
        file = min([*real.glob(pattern), *cases.glob(pattern)])
        shutil.copytree(file.parent, tmp_path / "logs", ignore=lambda _, own: (
            [name for name in own if (file.parent / name).is_dir()]
        ))  # fmt: skip
        return tmp_path / "logs" / file.name

    return call


@pytest.mark.parametrize("cause", DAMAGE)
@pytest.mark.parametrize(
    "pattern",
    [
        *("lm_eval/filters/samples*", "inspect/terse/*", "inspect/chatty/*"),
        *("promptfoo/*.json", "promptfoo/*.jsonl", "helm/*", "inspect_retry/*05-00*"),
    ],
)
def test_a_damaged_log_in_a_folder_is_refused(copy, read, pattern, cause):
    file = copy(pattern)
    file.write_bytes(DAMAGE[cause](file.read_bytes()))
    cause = "not a zip file" if file.suffix == ".eval" and "UTF" in cause else cause
    with pytest.raises(ShotstatsError, match=f"{re.escape(file.name)}.*{cause}"):
        read(file.parent)


@pytest.mark.parametrize("cause", DAMAGE)
def test_damaged_totals_are_said_to_be_unreadable(copy, read, cause):
    file = copy("lm_eval/filters/results*")
    file.write_bytes(DAMAGE[cause](file.read_bytes()))
    for given in (file.parent, file, *file.parent.glob("samples*")):
        found = read(given)
        assert re.search(f"{file.name} is there but unreadable.*{cause}", found.notes)
        assert str(file.parent) not in found.table.notes[0].shareable()


def test_the_cases(cases, read):
    with pytest.raises(ShotstatsError, match=r"samples_rivers_.*a record has no 'doc_id'"):
        read(cases / "bad_file_in_folder")
    found = read(cases / "damaged_results_file")
    assert "000000.json is there but unreadable" in found.notes
    assert "No results file" not in found.notes


def test_a_damaged_leaderboard_does_not_stop_the_annotations(write, read):
    write("leaderboard.csv", POINTER)
    rows = [{"instruction": "Do", "generator_1": "a", "generator_2": "b", "preference": 2}]
    assert re.search("unreadable.*LFS", read(write("annotations.json", rows)).notes)


@pytest.mark.parametrize("pattern", ["lm_eval/filters/*", "inspect/chatty/*", "helm/*"])
def test_gzipped_logs_give_the_same(copy, read, pattern):
    folder = copy(pattern).parent
    plain = read(folder)
    for file in list(folder.iterdir()):
        file.with_name(f"{file.name}.gz").write_bytes(gzip.compress(file.read_bytes()))
        file.unlink()
    packed = read(folder)
    assert list(packed.means.values()) == list(plain.means.values())
    assert [getattr(n, "code", n) for n in packed.table.notes] == [
        getattr(n, "code", n) for n in plain.table.notes
    ]
