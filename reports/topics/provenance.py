"""The checks that ran, and what the results came from."""

from collections.abc import Iterator
from importlib import metadata

from shotstats.analysis.scale import RATE
from shotstats.errors import count
from shotstats.reports.document.blocks import Bullets, Section
from shotstats.reports.document.numbers import Units, duration
from shotstats.reports.results import Input, Results
from shotstats.reports.topics.design import join, quoted
from shotstats.runs.manifest import Manifest, ModelRecord

_MOST_LISTED = 20
_HASH_DIGITS = 16


def analysis_versions() -> dict[str, str]:
    """The versions of the packages that made the report's numbers."""
    return {name: metadata.version(name) for name in ("shotstats", "numpy", "scipy", "pandas")}


def checks_section(results: Results) -> Section:
    """Return the section."""
    models = [
        sentence
        for manifest in results.manifests
        for name, model in manifest.models.items()
        for sentence in _model_checks(name, model)
    ]
    fitted = results.comparisons.notes if results.comparisons else ()
    notes = [*results.notes, *(note.shareable() for note in fitted)]
    lines = [*results.caveats, *_table_checks(results), *models, *notes]
    return Section("Checks", [_bullets(lines)])


def provenance_section(results: Results) -> Section:
    """Return the section."""
    inputs = [line for each in results.inputs for line in _input_lines(each)]
    analysis = f"Analysed with {_versions(analysis_versions())}; seed {results.seed}."
    return Section("Provenance", [_bullets([analysis, *inputs])])


def _bullets(lines: list[str]) -> Bullets:
    lines = list(dict.fromkeys(lines))
    if len(lines) > _MOST_LISTED:
        lines[_MOST_LISTED:] = [f"{len(lines) - _MOST_LISTED:,} more are in results.json."]
    return Bullets(lines)


def _table_checks(results: Results) -> Iterator[str]:
    means = results.summary.means
    used, missing = sum(mean.n_rows for mean in means), sum(mean.n_missing for mean in means)
    yield f"The table has {count(used, 'row')} with an outcome, and {missing:,} without."
    if results.comparisons:
        rows = results.comparisons.comparisons
        if all(
            c.n_pairs and not (c.n_unpaired or c.scope.unpaired or c.scope.evened) for c in rows
        ):
            yield "In every comparison, each row has its partner under the baseline."
        if any(len(each.components.variances) > 1 for each in rows):
            converged = sum(each.components.converged for each in rows)
            boundary = sum(0 in each.components.variances.values() for each in rows)
            zero = f" In {boundary:,}, a source of variation came out as zero, which is normal."
            fits = count(len(rows), "statistical fit")
            yield f"Of {fits}, {converged:,} converged.{zero * bool(boundary)}"


def _model_checks(name: str, model: ModelRecord) -> Iterator[str]:
    if (check := model.self_check) and check.passed:
        yield (
            f"{name}: the fast scoring path agreed with a plain forward pass on "
            f"{count(check.n_items, 'item')}, to within {check.tolerance:g} in log-probability."
        )
        if check.rounding is not None:
            yield f"{name}: that was in float32. Rounding then moved it by {check.rounding:.2g}."
    elif check:
        yield f"{name}: the fast scoring path failed its check, so the plain one was used."
    if model.label_mass:
        low, high = min(model.label_mass.values()), max(model.label_mass.values())
        rate = Units(RATE)
        share = rate.value(low) if low == high else f"{rate.value_interval(low, high)}, by wording,"
        yield f"{name}: the label words held {share} of the probability."
    if model.label_tokens:
        tokens = [
            f"{quoted(word)} {ids}".replace(" ", "\u00a0")
            for word, ids in model.label_tokens.items()
        ]
        yield f"{name}: the tokens scored were {join(tokens)}."


def _input_lines(each: Input) -> Iterator[str]:
    digest = f", SHA-256 {each.sha256[:_HASH_DIGITS]}…" if each.sha256 else ""
    yield f"Input: {each.name} ({each.kind}, {count(each.n_rows, 'row')}{digest})."
    if each.manifest:
        yield from _run_lines(each.manifest)


def _run_lines(manifest: Manifest) -> Iterator[str]:
    for role, digest in manifest.data_hashes.items():
        name = manifest.study.files[role]
        yield f"The {role}: {name}, SHA-256 {digest[:_HASH_DIGITS]}…"
    for name, model in manifest.models.items():
        revision = f"revision {model.revision}, " if model.revision else ""
        fingerprint = model.fingerprint[:_HASH_DIGITS]
        yield f"Model: {name}, {revision}{model.precision}, fingerprint {fingerprint}…"
    took = duration(sum(spell.seconds for spell in manifest.timings))
    yield f"Scored in {took} with {_versions(manifest.packages)}; seed {manifest.study.seed}."


def _versions(packages: dict[str, str]) -> str:
    return join([f"{name} {version}" for name, version in packages.items()])
