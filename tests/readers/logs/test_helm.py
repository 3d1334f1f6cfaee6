import pytest

from shotstats import compare, summary

TYPOS = {"name": "typos", "robustness": True, "computed_on": "perturbed", "prob": 0.05}


def entries(scores, trial=0, split="test", perturbation=None, first=0):
    """As HELM writes them: each of a run's metrics lists every instance."""
    context = {"split": split} | ({"perturbation": perturbation} if perturbation else {})
    return [
        {"instance_id": f"id{n}", "train_trial_index": trial, "stats": [stat]}
        | ({"perturbation": perturbation} if perturbation else {})
        for name in ("num_prompt_tokens", "exact_match")
        for n, score in enumerate(scores, first)
        for value in [{"count": 0} if score is None else {"count": 1, "mean": score}]
        for stat in [{"name": {"name": name, **context}, **value}]
    ]


@pytest.fixture
def run(write):
    def call(rows, model="org/a", subject="law", shots=5, spec=True):
        name = f"mmlu:subject={subject},method=joint,model={model.replace('/', '_')}"
        folder = f"suite/{name.replace(':', '_') if spec else name}"
        if spec:
            adapter = {"model": model, "max_train_instances": shots}
            scenario = {"class_name": "MMLUScenario", "args": {"subject": subject}}
            content = {"name": name, "scenario_spec": scenario, "adapter_spec": adapter}
            write(f"{folder}/run_spec.json", content)
        return write(f"{folder}/per_instance_stats.json", rows).parent

    return call


def test_the_case_of_statistics_alone(cases):
    for outcome in ("exact_match", None):
        row = summary(cases / "helm", outcome=outcome).to_frame().iloc[0]
        assert row[["estimate", "n_items"]].tolist() == [0.75, 20]


@pytest.mark.parametrize("spec", [True, False])
def test_in_a_suite_the_models_are_paired_within_each_scenario(run, spec):
    for subject, scores in (("law", [1, 1, 1, 0]), ("art", [0, 0, 0, 0])):
        run(entries([1, 0, 0, 0]), "a", subject, spec=spec)
        suite = run(entries(scores)[::-1], "b", subject, spec=spec).parent
    rows = compare(suite, baseline="a").to_frame()
    assert rows["task"].str.fullmatch(r"mmlu:.*subject=(art|law)").all()
    assert rows[["estimate", "n_pairs"]].to_numpy().tolist() == [[-0.25, 4], [0.5, 4]]


def test_scenarios_are_not_paired_by_their_instances_numbers(run):
    law, art = run(entries([1, 0]), "a", "law"), run(entries([1, 1]), "b", "art")
    (found,) = compare(law, art, baseline="a").result.comparisons
    assert (found.scope.unpaired, found.n_pairs) == (("item",), 0)


@pytest.mark.parametrize(("shots", "n_sets"), [(5, 3), (0, 0)])
def test_train_trials_are_example_sets_if_there_are_examples(run, shots, n_sets):
    rows = [entry for trial in range(3) for entry in entries([1, trial % 2, 0, 1], trial)]
    row = summary(run(rows, shots=shots)).to_frame().iloc[0]
    assert row[["level", "n_sets", "n_items", "n_rows"]].tolist() == ["org/a", n_sets, 4, 12]
    assert row["estimate"] == pytest.approx(7 / 12)


def test_one_trial_gives_a_verdict_on_its_own_examples(run):
    for model, score in (("a", 0), ("b", 1)):
        run(entries([score] * 18 + [0, 1]), model)
        trials = entries([score, 0, 1]) + entries([1, score, score], trial=1)
        suite = run(trials, model, "art").parent
    result = compare(suite, baseline="a")
    assert result.to_frame()["n_sets"].tolist() == [2, 0]
    assert result.to_frame()["verdict"][1] == "better"
    assert "that set only" in " ".join(result.text.split())


def test_splits_and_perturbations_are_never_pooled(run, read):
    rows = entries([1, 1, 1, 0, None]) + entries([0, 0], split="valid", first=5)
    folder = run(rows + entries([1, 0, 0, 0], perturbation=TYPOS))
    found = read(folder)
    assert found.means == {"org/a": 0.75}
    assert "not 'valid'" in found.notes
    assert "not 'typos'" in found.notes
    assert summary(folder, by="split").to_frame()["estimate"].tolist() == [0.75, 0]
    row = compare(folder, factor="perturbation", baseline="original").to_frame().iloc[0]
    assert row[["level", "estimate", "n_pairs"]].tolist() == ["typos", -0.5, 4]


def test_the_rows_are_checked_against_the_totals(run, write, read):
    folder = run(entries([1, 0]))
    totals = str(folder / "stats.json")
    for mean, words in ((0.5, "checked against HELM's own"), (0.6, "disagrees with HELM's")):
        write(totals, [{"name": {"name": "exact_match", "split": "test"}, "mean": mean}])
        assert words in read(totals).notes
    write(totals, "[{")
    assert "stats.json is there but unreadable" in read(folder).notes


def test_a_run_without_its_instances_is_named(run, read):
    run(entries([1, 0]))
    folder = run([], "b")
    (folder / "per_instance_stats.json").unlink()
    assert "model=b has no per_instance_stats.json" in read(folder.parent).notes
