"""The joint models and the variance budget."""

from dataclasses import asdict
from typing import Any

import numpy as np

from shotstats.analysis.contrasts.budget import Share
from shotstats.analysis.contrasts.joint import LEVEL, Effect, Joint, Reason
from shotstats.analysis.results import Comparisons
from shotstats.reports.document.blocks import Block, Paragraph, Section, Tabular
from shotstats.reports.document.numbers import Units, confidence, number, p_equals, pvalue
from shotstats.reports.topics.design import (
    group_name,
    join,
    outcome_name,
    quoted,
    term_name,
)
from shotstats.reports.topics.groups import with_group
from shotstats.reports.topics.prose import plural

_REASONS: dict[Reason, str] = {
    "adjustment": "the verdict is adjusted for the other comparisons, and the model's p is not",
    "widening": "the verdict's interval is widened to be safe, and the model's is not",
    "one_set": "the model cannot see how sets or judges vary, since a level has only one",
    "doubt": "the verdict allows for missing rows and undeclared groups, and the model does not",
    "fixed": "the model takes every factor as sampled, and the verdict does not",
    "pooling": "the model pools variances over all levels, and the verdict fits this pair alone",
    "unpaired": "the model also uses the rows that have no partner",
    "scale": "odds give more weight to changes near 0% and 100% than points do",
}


def source_name(source: str, result: Comparisons) -> str:
    """What a sentence calls a term of the joint model, such as "wording × set"."""
    parts = term_name(source, result.question.design).split(" × ")
    return " × ".join(result.question.factor if part == LEVEL else part for part in parts)


def omnibus_sentence(joint: Joint, result: Comparisons) -> str:
    """Give the test that all levels have one mean."""
    test, question = joint.omnibus, result.question
    finding = "differ" if test.pvalue < question.alpha else "are not shown to differ"
    return (
        f"Taken together, the {len(joint.linear.means):,} {plural(question.factor)} {finding}: "
        f"F({test.df_numerator}, {test.df_denominator:.1f}) = {number(test.f, 2)}, "
        f"{p_equals(test.pvalue, alpha=question.alpha)}."
    )


def disagreement_sentences(joint: Joint, result: Comparisons) -> list[str]:
    """Say where a joint model and the verdict differ, and why."""
    sentences = []
    for kind, model in (("linear", joint.linear), ("logistic", joint.logistic)):
        for effect in model.effects if model else ():
            if effect.disagreement:
                finds = "finds an" if effect.pvalue < result.question.alpha else "finds no"
                sentences.append(
                    f"For {quoted(effect.level)} against {quoted(effect.baseline)}, the {kind} "
                    f"model {finds} effect, unlike the verdict, because "
                    f"{_REASONS[effect.disagreement]}."
                )
    sentences.append(
        "Go by the verdict." if sentences else "The joint model agrees with every verdict."
    )
    if any(each.group == joint.group and each.scope.n_sets == 1 for each in result.comparisons):
        sentences.append("With one example set, the joint model covers that set only.")
    return sentences


def joint_table(joint: Joint, result: Comparisons) -> Tabular:
    """Each contrast under the linear model and, if there is one, the logistic."""
    question, effects = result.question, joint.linear.effects
    units = Units(result.scale).fitted(0, min(each.high - each.low for each in effects))
    level = f"{confidence(question.alpha)} CI"
    header = [question.factor, "against", units.heading("change")]
    header += [level, "p"]
    rows = [
        [
            each.level,
            each.baseline,
            units.number(each.estimate, signed=True),
            units.interval(each.low, each.high),
            pvalue(each.pvalue, alpha=question.alpha),
        ]
        for each in effects
    ]
    if joint.logistic:
        header += ["odds ratio", level, "p"]
        for row, each in zip(rows, joint.logistic.effects, strict=True):
            ratio, low, high = (number(value, 2) for value in odds_ratios(each))
            row += [ratio, f"{low} to {high}", pvalue(each.pvalue, alpha=question.alpha)]
    return Tabular(header, rows, "ll" + "r" * (len(header) - 2))


def odds_ratios(effect: Effect) -> list[float]:
    """A logistic effect and the ends of its interval, as odds ratios."""
    with np.errstate(over="ignore"):
        return [float(np.exp(value)) for value in (effect.estimate, effect.low, effect.high)]


def budget_table(joint: Joint, result: Comparisons) -> Tabular:
    """Each source's standard deviation."""
    widths = sorted(share.high - share.low for share in joint.budget)
    units = Units(result.scale).fitted(0, widths[len(widths) // 2])
    rows = [
        [
            share_name(share, result),
            units.number(share.estimate),
            units.interval(share.low, share.high),
        ]
        for share in joint.budget
    ]
    heading = units.heading("SD")
    return Tabular(["source", heading, f"{confidence(result.question.alpha)} CI"], rows, "lrr")


def budget_sentence(joint: Joint, result: Comparisons) -> str:
    """Set the factor's own spread beside that of sets, orders and items."""
    own, *others = (share for share in joint.budget if LEVEL not in share.source.split(":")[:-1])
    units = Units(result.scale).fitted(own.low, own.high)
    parts = [
        f"{units.size(share.estimate)} between {source_name(share.source, result)}s"
        for share in others
        if share.source != "residual"
    ]
    return (
        f"The standard deviation of {outcome_name(result.question)} is {units.size(own.estimate)} "
        f"between {plural(result.question.factor)} (at most {units.size(own.high)})"
        + (f", against {join(parts)}." if parts else ".")
    )


def joint_blocks(joint: Joint, result: Comparisons) -> list[Block]:
    """What `shotstats compare --joint` adds for one group."""
    where = f" ({group_name(joint.group)})" if joint.group else ""
    failure = "" if joint.linear.converged else "The linear fit did not converge."
    findings = [failure, omnibus_sentence(joint, result), *disagreement_sentences(joint, result)]
    limit = "These intervals assume normal variation, and are too narrow if a few sets are extreme."
    return [
        Section(
            f"Joint model, with pooled variances and unadjusted p-values{where}",
            [joint_table(joint, result), Paragraph(*findings)],
        ),
        Section(
            f"Variance budget{where}",
            [budget_table(joint, result), Paragraph(budget_sentence(joint, result), limit)],
        ),
    ]


def joint_fields(joint: Joint, result: Comparisons) -> dict[str, Any]:
    """One group's joint models, for JSON."""
    fields = asdict(joint)
    del fields["group"]
    for share in fields["budget"]:
        share["source"] = source_name(share["source"], result)
        share["merged"] = [source_name(name, result) for name in share["merged"]]
    for model in filter(None, (fields["linear"], fields["logistic"])):
        variances = model["variances"].items()
        model["variances"] = {k.replace(LEVEL, result.question.factor): v for k, v in variances}
    if joint.logistic:
        names = ("odds_ratio", "odds_ratio_low", "odds_ratio_high")
        for row, effect in zip(fields["logistic"]["effects"], joint.logistic.effects, strict=True):
            row.update(zip(names, odds_ratios(effect), strict=True))
    return with_group(joint.group, fields)


def share_name(share: Share, result: Comparisons) -> str:
    """Name a source, with those that the design merges into it."""
    return join([source_name(name, result) for name in (share.source, *share.merged)])
