import json
import re
import tracemalloc

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from shotstats import ShotstatsError, audit, compare, summary
from shotstats.commands.inputs import prepare
from shotstats.readers.logs import lm_eval
from shotstats.readers.logs.items import pair_items
from shotstats.readers.parts import ReadOptions

TIME = "2025-01-01T00-00-0{}.000001"
WORDS = ["amber", "birch", "cedar", "delta", "ember", "fjord"]


def sample(item, acc=1.0, prefix="", template="Q: {}\nA:", question=None, **more):
    question = question or f"what of {WORDS[item]} and {WORDS[item][::-1]}"
    context = prefix + template.format(question)
    return {
        "doc_id": item,
        "doc": {"question": question, "level": item % 2},
        "target": "0",
        "arguments": {"gen_args_0": {"arg_0": context, "arg_1": " yes"}},
        "resps": [[["-1.0", "False"]]],
        "filtered_resps": [["-1.0", "False"]],
        "acc": acc,
    } | more


@pytest.fixture
def log(write):
    """Write one run of one task, with its results file."""

    def call(samples, *, run=0, task="quiz", shots=0, folder="out", config=None):
        totals = {"acc,none": sum(row.get("acc", 0) for row in samples) / len(samples)}
        results = {
            "results": {task: totals},
            "configs": {task: config or {}},
            "n-shot": {task: shots},
        }
        model = {"config": {"model": "api", "model_args": "api_key=SECRET,model=small"}}
        write(f"{folder}/results_{TIME.format(run)}.json", results | model)
        return write(f"{folder}/samples_{task}_{TIME.format(run)}.jsonl", samples)

    return call


def examples(numbers, template="Q: {}\nA: yes\n\n"):
    return "".join(template.format(f"first{n} second{n} third{n}") for n in numbers)


@pytest.mark.parametrize("folder", ["drawn", "fixed"])
def test_real_runs_give_the_totals_that_lm_eval_printed(real, folder):
    printed = (real / "lm_eval/printed.txt").read_text(encoding="utf-8")
    tables = re.findall(rf"{folder}, seed \d\n((?:\|.*\n)+)", printed)
    rows = [re.findall(r"\|acc +\|↑ +\|([\d.]+)\|", table) for table in tables]
    found = summary(real / "lm_eval" / folder).to_frame().sort_values(["level", "task"])
    assert found["estimate"].round(4).tolist() == [float(value) for row in rows for value in row]
    assert len(found) == 12


def test_seeds_that_draw_examples_for_each_item_are_repeats(real):
    folder = real / "lm_eval/drawn"
    result = compare(f"a={folder}/*plain*", f"b={folder}/*question*", baseline="a")
    (row,) = result.to_frame().to_dict("records")
    assert (row["n_sets"], row["n_items"]) == (0, 24)
    assert row["estimate"] == pytest.approx((60 - 90) / 144)
    assert "Fixed example sets were not tested" in result.text


def test_fixed_examples_are_sets_matched_across_templates(real, read):
    found = read(real / "lm_eval/fixed", baseline="reviews_plain")
    runs = found.frame["file"].astype("str").str.extract(r"_(\d{4}-.*)")[0]
    assert found.frame.groupby(runs)["set"].unique().map(list).tolist() == [[n] for n in range(6)]
    assert not found.caveats


def test_filters_are_kept_apart(real, read):
    rows = summary(real / "lm_eval/filters").to_frame()
    assert rows[["filter", "n_items"]].to_numpy().tolist() == [
        ["as-written", 12],
        ["first-word", 12],
    ]
    assert rows["estimate"].tolist() == pytest.approx([0, 1 / 3])
    first = read(real / "lm_eval/filters", answers=True).frame.iloc[0]
    assert (first["output"][0], first["gold"], first["stop"]) == (" ", "negative", '["\\n"]')


def test_a_metric_that_is_not_a_mean_of_items_is_refused(real, read):
    with pytest.raises(ShotstatsError, match=r"'f1' is not a number for each item.*'acc'"):
        read(real / "lm_eval/drawn", outcome="f1")


def test_sets_are_told_from_prompts_whatever_the_order_of_the_runs(log, read):
    draws = [(0, 1), (1, 0), (2, 3), (0, 4)]
    for run, numbers in enumerate(draws):
        log([sample(i, prefix=examples(numbers)) for i in range(4)], run=run, shots=2, folder="a")
    for run, numbers in enumerate(reversed(draws)):
        prefix = "Answer well.\n\n" + examples(numbers, "{} -> good\n\n")
        rows = [sample(i, prefix=prefix, template="{} ->") for i in range(4)]
        folder = log(rows, run=run, shots=2, folder="b", task="other").parent
    frame = read(folder.with_name("a"), folder, baseline="a").frame.query("item == 0")
    cells = frame[["set", "order"]].to_numpy().tolist()
    assert cells[:4] == [[0, 0], [0, 1], [1, 0], [2, 0]] == cells[4:][::-1]


def test_an_item_that_displaces_an_example_does_not_hide_the_sets(log, read):
    for run in range(2):
        rows = [sample(i, prefix=examples([run, 9 if i == run else 5 + run])) for i in range(6)]
        path = log(rows, run=run, shots=2)
    assert read(f"a={path.parent}").frame["set"].nunique() == 2


def test_drawn_examples_are_seen_without_a_results_file(write, read):
    for run in range(2):
        path = write(
            f"{run}.jsonl", [sample(i, prefix=examples([i, i + run + 1])) for i in range(4)]
        )
    assert "Fixed example sets were not tested" in read(f"a={path.parent}").caveats


def test_seeds_that_change_nothing_are_one_set(log, read):
    for run in range(3):
        path = log([sample(i, prefix=examples([0, 1])) for i in range(4)], run=run, shots=2)
    found = read(f"a={path.parent}")
    assert "set" not in found.frame
    assert "that set only" in found.caveats


def test_levels_with_different_sets_are_not_paired_by_position(log, read):
    for run in range(4):
        rows = [sample(i, prefix=examples([2 * run, 2 * run + 1])) for i in range(4)]
        path = log(rows, run=run, shots=2, folder="ab"[run // 2])
    found = read(path.parent.with_name("a"), path.parent)
    assert found.frame.groupby("wording")["set"].unique().map(list).tolist() == [[0, 1], [2, 3]]
    assert "phrase" not in found.frame


def test_one_wording_twice_on_other_sets_is_not_better(log, cli):
    for run, right in enumerate([20, 36, 26, 38, 27, 37]):
        prefix = examples([2 * run, 2 * run + 1])
        rows = [sample(i, int(i < right), prefix, question=f"q{i}") for i in range(40)]
        path = log(rows, run=run, shots=2, folder="ab"[run // 3])
    folders = path.parent.with_name("a"), path.parent
    (row,) = json.loads(cli("compare", *folders, "--baseline", "a", "--json").out)["comparisons"]
    assert (row["estimate"], row["verdict"]) == (pytest.approx(20 / 120), "inconclusive")
    assert compare(*folders, baseline="a").result.comparisons[0].scope.unpaired[0] == "set"


def test_a_set_has_one_number_and_key_in_the_tasks_that_show_it(log, read):
    for task, sets in {"quiz": [0, 1], "maps": [1, 0], "sums": [2, 3]}.items():
        for run, n in enumerate(sets):
            rows = [sample(i, prefix=examples([2 * n, 2 * n + 1])) for i in range(4)]
            path = log(rows, run=run, shots=2, task=task, folder=f"out/{task}")
    frame = read(f"a={path.parent.parent}").frame.query("item == 0")
    assert frame["set"].tolist() == [0, 1, 1, 0, 2, 3]
    assert frame["set_key"].factorize()[0].tolist() == [0, 1, 1, 0, 2, 3]


def test_a_level_without_examples_has_no_set_and_runs_may_have_their_own_items(log, read):
    zero = log([sample(i) for i in range(6)], folder="a")
    for run in range(2):
        rows = [sample(i, prefix=examples([run, run + 2])) for i in range(3 * run, 3 * run + 3)]
        few = log(rows, run=run, shots=2, folder="b")
    sets = read(zero.parent, few.parent).frame["set"]
    assert sets.fillna(-1).tolist() == [-1] * 6 + [0, 0, 0, 1, 1, 1]


def test_orders_of_one_set_are_paired_across_templates(log, read):
    for folder, opening in (("a", ""), ("b", "Think hard and then say what is so.\n\n")):
        for run, numbers in enumerate([(0, 1), (1, 0)]):
            rows = [sample(i, prefix=opening + examples(numbers)) for i in range(4)]
            path = log(rows, run=run, shots=2, folder=folder)
    frame = read(path.parent.with_name("a"), path.parent).frame.query("item == 0")
    assert frame[["set", "order"]].to_numpy().tolist() == [[0, 0], [0, 1]] * 2


def test_the_passages_of_drop_are_clusters(log):
    docs = [{"passage": f"{n // 3} words" * 40, "question": f"q{n}", "id": n} for n in range(12)]
    (mean,) = summary(
        log([sample(0, n % 2, doc_id=n, doc=docs[n]) for n in range(12)])
    ).result.means
    assert mean.scope.counts == {"cluster": 4, "item": 12}


def test_only_the_items_own_fields_are_left_to_be_checked(log):
    rows = [
        sample(0, doc_id=n, target=n % 2, acc_norm=n // 4 % 2)
        | {"doc": {"text": f"q{n}", "key": "AB"[n % 2], "task": n // 4, "topic": "ab"[n < 600]}}
        for n in range(1_200)
    ]
    assert prepare([log(rows)]).unused == ["task.value", "topic"]
    by_name = prepare([log(rows)], fixed="key")
    assert by_name.table.frame["key"].nunique() == 2


@pytest.mark.parametrize(
    ("total", "how"), [(5 / 9, "by size"), ((1 / 2 + 3 / 4 + 1 / 3) / 3, "equally")]
)
def test_a_group_equals_its_total_however_it_is_nested(write, read, total, how):
    scores = {"a": [1, 0], "b": [1, 1, 1, 0], "c": [1, 0, 0], "alone": [1, 1]}
    groups = {"tag": ["all"], "all": ["inner", "c"], "inner": ["a", "b"], "alone": []}
    totals = {name: {} for name in scores} | {"tag": {" ": " "}, "inner": {"acc,none": 4 / 6}}
    results = {"results": totals | {"all": {"acc,none": total}}, "group_subtasks": groups}
    write(f"results_{TIME.format(0)}.json", results)
    paths = [
        write(f"samples_{task}_{TIME.format(0)}.jsonl", list(map(sample, range(4), own)))
        for task, own in scores.items()
    ]
    assert summary(*paths[:3]).result.overall.means[0].estimate == pytest.approx(total)
    assert summary(*paths).result.overall.means[0].estimate == pytest.approx((total + 1) / 2)
    assert f"weighted {how}, as in" in read(*paths).notes
    assert "do not give lm-eval's total" in read(*paths[:2]).notes


def test_items_are_checked_by_content(log, read):
    first = log([sample(i, acc=i % 2) for i in range(6)])
    changed = log([sample(i, question="new" if i == 4 else None) for i in range(6)], run=1)
    assert read(first, changed).frame["item"].value_counts().tolist() == [2] * 5 + [1, 1]
    rows = [sample(i, acc=i % 2, question=f"capital of place{i}") for i in range(6)]
    other = log(rows, run=2, task="maps")
    for level in (other, log(rows, run=3)):
        (found,) = compare(f"a={first}", f"b={level}", baseline="a").result.comparisons
        assert (found.scope.unpaired, found.estimate) == (("item",), 0)
    twin = log([sample(i, acc=i % 2) for i in range(6)], run=4, task="twin")
    by_task = compare(first, other, twin, factor="task", baseline="quiz").result.comparisons
    assert [each.scope.unpaired for each in by_task] == [("item",), ()]
    assert read(first, other).frame["task"].nunique() == 2


def test_shuffled_and_reworded_items_still_pair(log):
    first = log([sample(i, acc=i % 2) for i in range(6)])
    shuffled = log([sample(i, acc=i % 2, doc_id=5 - i) for i in range(6)], run=1)
    rows = [sample(i, acc=i % 2) for i in range(6)]
    reworded = log(
        [r | {"doc": {"query": f"Tell me: {r['doc']['question']}"}} for r in rows], run=2
    )
    result = compare(f"a={first}", f"b={shuffled}", f"c={reworded}", baseline="a")
    assert result.to_frame()["ties"].tolist() == [6, 6]


def test_the_model_is_named_without_its_key_and_fields_of_the_document_can_group(log):
    result = summary(log([sample(i, acc=i % 2) for i in range(4)]), by="level")
    assert result.to_frame()[["level", "estimate"]].to_numpy().tolist() == [
        ["small", 0],
        ["small", 1],
    ]
    assert "SECRET" not in result.to_json()


def test_tasks_with_different_metrics_each_use_their_first(log, read):
    log([sample(0)])
    row = sample(1, exact_match=0.0, metrics=["exact_match"])
    found = read(log([row], run=1, task="sums").parent)
    assert found.frame["score"].tolist() == [1, 0]
    assert "'acc' for quiz; 'exact_match' for sums" in found.notes


def test_a_logged_perplexity_is_a_log_likelihood(log, read):
    path = log([sample(0, perplexity=-2.0, metrics=["perplexity", "acc"])])
    assert read(path).question.outcome == "acc"
    assert read(path, outcome="log_likelihood").question.better == "higher"


def test_the_indented_array_of_early_versions_with_unnamed_filters(write, read):
    rows = [
        sample(i, acc=acc, arguments=[["Q", {"until": "."}]]) for acc in (0, 1) for i in range(3)
    ]
    path = write("pretrained__gpt2_my_task.jsonl", json.dumps(rows, indent=2))
    assert read(path).frame["filter"].unique().tolist() == ["none", "filter 2"]
    config = {"filter_list": [{"name": "strict"}, {"name": "loose"}]}
    totals = {"my_task": {"acc,strict": 0, "acc,loose": 1}, "task": {}}
    write("results.json", {"results": totals, "configs": {"my_task": config}})
    found = read(path, factor="filter")
    assert found.means == {"strict": 0, "loose": 1}
    assert "checked against" in found.notes


def test_the_write_out_of_version_0_3(write, read):
    rows = [
        {
            "doc_id": i,
            "prompt_0": f"Q{i}",
            "logit_0": " 4",
            "truth": "4",
            "acc": acc,
            "f1": "(1, 0)",
        }
        for i, acc in enumerate(["True", "False", "1.0"])
    ]
    found = read(write("two_sums_write_out_info.json", rows), answers=True)
    assert found.frame["acc"].tolist() == [1, 0, 1]
    assert found.frame.loc[0, ["task", "output", "gold"]].tolist() == ["two_sums", " 4", "4"]


def test_line_separators_and_nan_are_part_of_a_row(log, read):
    rows = [sample(0, question="a\u2028b\x85c"), sample(1, acc=float("nan"))]
    assert read(log(rows)).frame["acc"].isna().tolist() == [False, True]


def test_a_cut_file_is_refused_or_disagrees_with_its_totals(log, read):
    path = log([sample(i, acc=i % 2) for i in range(4)])
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join(lines[:3]))
    found = read(path)
    assert "acc averages 0.3333, not 0.5" in found.notes
    assert not any(str(path.parent) in n.shareable() for n in found.table.notes if n != str(n))
    assert "disagree with the totals" in found.caveats
    path.write_text("".join(lines)[:-30])
    with pytest.raises(ShotstatsError, match=r"line 4.*truncated"):
        read(path)
    path.write_text(lines[0] + '{"other": 1}')
    with pytest.raises(ShotstatsError, match="doc_id"):
        read(path)
    path.unlink()
    with pytest.raises(ShotstatsError, match="--log_samples"):
        read(path.parent)


def test_memory_does_not_grow_with_the_prompts(write, read):
    rows = [sample(0, doc_id=i, prefix="example " * 5_000) for i in range(1_000)]
    path = write("samples.jsonl", rows)
    read(write("warm.jsonl", rows[:2]))
    tracemalloc.start()
    read(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < path.stat().st_size / 4


def test_the_right_answers_of_outside_logs(data, read):
    folder = data / "lm_eval"
    arc = read(folder / "2024-06_arc_challenge")
    assert (len(arc.frame), arc.frame["acc"].sum(), arc.frame["acc_norm"].sum()) == (1172, 621, 665)
    assert "The outcome is 'acc'" in arc.notes
    twice = compare(folder / "2024-08_asdiv_two_runs", all_pairs=True).to_frame().iloc[0]
    assert twice[["level_mean", "baseline_mean", "ties"]].tolist() == pytest.approx(
        [0.92, 0.92, 50]
    )
    for cut in folder.glob("2025-*"):
        assert "it holds 3 items, the results file 100" in read(cut).notes
    boolq = read(folder / "2023-07_boolq", answers=True).frame
    assert boolq["exact_match"].sum() == 0
    assert (boolq["output"].str.strip() == boolq["gold"]).sum() == 13


def test_a_target_that_is_a_place_among_the_choices(cases, read):
    found = read(cases / "choice_index", answers=True)
    assert set(found.frame["gold"]) == {" no", " yes"}
    assert (found.frame["gold"] == found.frame["output"]).sum() == 40
    assert "holds 50 of the task's 3,270 items" in found.notes
    assert not found.caveats
    assert "exact match gives 50 of" in " ".join(audit(cases / "choice_index").text.split())


@pytest.mark.parametrize(
    "choices",
    [
        "options",
        "{{ more.text }}",
        "{{more['text']}}",
        "{{['7', '8']}}",
        {"a": "7", "b": "8"},
        "def f",
    ],
)
def test_choices_come_from_the_task_or_the_document(log, read, choices):
    doc = {"options": ["7", "8"], "more": {"text": ["7", "8"]}}
    row = sample(0, doc=doc, target="1", arguments=[["Q", {"until": "."}]])
    found = read(log([row], config={"doc_to_choice": choices}), answers=True)
    assert ("right answers are unknown" in found.notes) == (choices == "def f")
    assert found.frame["gold"].dropna().tolist() == ([] if choices == "def f" else ["8"])


def chosen(indices):
    """Rows as --samples writes them: items in the data's order, under ids in the order typed."""
    pairs = zip(indices, sorted(indices), strict=True)
    return [sample(item, acc=item % 2, doc_id=doc_id) for doc_id, item in pairs]


@settings(max_examples=40, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(st.lists(st.lists(st.integers(0, 5), min_size=1, unique=True), min_size=2, max_size=3))
def test_chosen_samples_pair_by_their_content(log, runs):
    logs = [lm_eval.read(log(chosen(own), run=n), ReadOptions()) for n, own in enumerate(runs)]
    names = [name for p in pair_items(logs, "model", compared=False) for name in p.frame["item"]]
    items = [item for indices in runs for item in sorted(indices)]
    assert len(set(zip(names, items, strict=True))) == len(set(names)) == len(set(items))


@pytest.mark.parametrize(("stderr", "cut"), [(0.5, False), (0.2236068, True)])
def test_chosen_samples_are_told_from_a_cut_file_with_the_same_mean(write, read, stderr, cut):
    totals = {"t": {"acc,none": 0.5, "acc_stderr,none": stderr}}
    sizes = {"t": {"original": 6, "effective": 6}}
    write(f"results_{TIME.format(0)}.json", {"results": totals, "n-samples": sizes})
    found = read(write(f"samples_t_{TIME.format(0)}.jsonl", chosen([0, 1])))
    assert bool(found.caveats) == cut
