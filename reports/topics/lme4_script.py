"""An R script that refits a comparison's models in lme4, and the table that it reads.

The table holds only numbers. Users' names reach the script only as escaped strings.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

import pandas as pd

from shotstats.analysis.contrasts.joint import LEVEL, Joint
from shotstats.analysis.levels import Split
from shotstats.analysis.results import Comparison, Comparisons, Group, Scope
from shotstats.design.factors import CLUSTER, ITEM, ORDER, ROW, SET
from shotstats.reports.topics.design import group_name, plurals

#: The table's other columns, and R's reserved words.
_TAKEN = ("group", LEVEL, "else", "repeat", "while", "function", "for", "next", "break")

_PREAMBLE = """\
# The models of shotstats compare, refitted in lme4. Run with Rscript.
# It needs install.packages("lmerTest").
# Estimate, Std. Error and df should equal shotstats' estimate, se and df. Its intervals are
# wider where they carry its own corrections: see test_se and test_df in --json. With clusters or
# judges of unequal sizes it keeps the plain mean, and takes its error from these variances.
# A variance of zero is a "singular" fit in lme4.
suppressPackageStartupMessages(library(lmerTest))

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
folder <- if (length(script)) dirname(gsub("~+~", " ", script, fixed = TRUE)) else "."
data <- read.csv(file.path(folder, {table}))

rows_of <- function(group, levels) {{
  rows <- data[data$group == group & data$level %in% levels, ]
  rows[colSums(!is.na(rows)) > 0]
}}

design_of <- function(rows) intersect({factors}, names(rows))

average <- function(rows, over) {{
  kept <- setdiff(design_of(rows), over)
  if (length(kept) == length(design_of(rows))) return(rows[c(kept, "y")])
  if (length(kept)) aggregate(rows["y"], rows[kept], mean) else data.frame(y = mean(rows$y))
}}

differences <- function(group, level, baseline, before, after) {{
  a <- average(rows_of(group, level), before)
  b <- average(rows_of(group, baseline), before)
  pairs <- merge(a, b, by = intersect(design_of(a), design_of(b)))
  if (!nrow(pairs) && !{order} %in% before) {{
    return(differences(group, level, baseline, c(before, {order}), after))
  }}
  pairs$y <- pairs$y.x - pairs$y.y
  Reduce(average, after, pairs)
}}

refit <- function(title, formula, rows, logistic = FALSE) {{
  cat("\\n", encodeString(title), "\\n", sep = "")
  for (name in design_of(rows)) rows[[name]] <- factor(rows[[name]])
  try({{
    fit <- if (logistic) {{
      glmer(formula, rows, family = binomial)
    }} else if (is.null(findbars(formula))) {{
      lm(formula, rows)
    }} else {{
      lmer(formula, rows, control = lmerControl(optimizer = "bobyqa"))
    }}
    print(coef(summary(fit)), digits = 7)
    if (inherits(fit, "merMod")) print(VarCorr(fit), comp = "Variance")
    if (!logistic && "level" %in% all.vars(formula)) print(anova(fit))
  }})
}}
"""


def lme4_table(table: Split) -> pd.DataFrame:
    """The outcomes, with groups and each group's levels numbered from 1. Repeats are averaged."""
    parts = [
        pd.DataFrame(
            {
                "group": group,
                "level": level,
                **{_name(k): v for k, v in each.codes.items()},
                "y": each.values,
            }
        )
        for group, (_, levels) in enumerate(table.groups, 1)
        for level, each in enumerate((level.observations for level in levels.values()), 1)
    ]
    rows = pd.concat(parts, ignore_index=True)
    if {CLUSTER.name, ITEM.name} <= set(rows):  # so that clusters can be averaged away
        numbers = rows.groupby([CLUSTER.name, ITEM.name], dropna=False).ngroup()
        rows[ITEM.name] = numbers.where(rows[ITEM.name].notna())
    return rows


def lme4_script(
    table: Split, result: Comparisons, joints: Sequence[Joint], *, table_name: str
) -> str:
    """The script, which looks for `lme4_table` as a CSV file named ``table_name`` beside it."""
    names = {"factors": _factors(table.design.names), "order": _string(ORDER.name)}
    blocks = [_PREAMBLE.format(table=_string(table_name), **names).rstrip()]
    for number, (group, levels) in enumerate(table.groups, 1):
        position = {name: at for at, name in enumerate(levels, 1)}
        contrasts = [each for each in result.comparisons if each.group == group]
        blocks += [_contrast(each, number, position, table) for each in contrasts]
        for joint in (joint for joint in joints if joint.group == group):
            blocks.append(_joint(joint, number, position, contrasts[0].baseline))
    if result.overall:
        blocks.append("# The overall effect is the weighted mean of the tasks' estimates above.")
    return "\n\n".join(blocks) + "\n"


def _contrast(each: Comparison, group: int, position: dict[str, int], table: Split) -> str:
    title, scope = _title(f"{each.level} minus {each.baseline}", each.group), each.scope
    level, baseline = position[each.level], position[each.baseline]
    if ROW in scope.sampled:
        sides = f"rows_of({group}, {level})$y, rows_of({group}, {baseline})$y"
        return f"cat(encodeString({title}))\ntry(print(t.test({sides})))"
    of_prompts = [factor.name for factor in scope.design if not factor.shared]
    own = [
        *scope.unpaired,
        *scope.evened,
        *(n for n in table.design.names if n not in scope.design),
    ]
    fixed = [
        n
        for n, size in scope.counts.items()
        if n not in scope.sampled and (n, size) != (SET.name, 1)
    ]
    before = _factors([*own, *([] if table.shared_phrases else of_prompts)])
    after = _factors(dict.fromkeys([*of_prompts, *fixed]))
    apart = {*own, *of_prompts}
    terms = [term for term in each.components.variances if apart.isdisjoint(term.split(":"))][:-1]
    rows = f"differences({group}, {level}, {baseline}, before = {before}, after = {after})"
    lines = [*_additions(scope), f"refit({title},\n  y ~ {_formula('1', terms)},\n  {rows})"]
    if scope.unpaired and not scope.counted and not each.too_few:
        kept = [name for name in scope.sampled if name in scope.counts and name not in of_prompts]
        formula = _formula("1", scope.design.terms(kept)[:-1])
        for name in (each.level, each.baseline):
            rows = f"average(rows_of({group}, {position[name]}), {after})"
            lines.append(
                f"refit({_title(f'{name} alone', each.group)},\n  y ~ {formula},\n  {rows})"
            )
    return "\n".join(lines)


def _additions(scope: Scope) -> Iterator[str]:
    """Comments on what shotstats does that the fit of the differences lacks."""
    design, counted = scope.design, [ITEM.name] * scope.counted
    own = [n for n in scope.sampled if n in (*scope.unpaired, *counted) or not design[n].shared]
    if own:
        nouns = _string(plurals(own, design))
        yield f"# shotstats adds the variance between each level's own {nouns} to this."
    if scope.evened:
        nouns = _string(plurals(scope.evened, design))
        yield f"# shotstats first removes the offsets of the {nouns}, and adds their variance."


def _joint(joint: Joint, group: int, position: dict[str, int], baseline: str) -> str:
    names = sorted(position, key=lambda name: name != baseline)
    numbers = f"c({', '.join(str(position[name]) for name in names)})"
    formula = _formula("level", list(joint.linear.variances)[:-1])
    lines = [
        f"rows <- rows_of({group}, {numbers})",
        f"rows$level <- factor(rows$level, {numbers}, encodeString({_vector(names)}))",
        f"refit({_title('Joint linear model', joint.group)},\n  y ~ {formula},\n  rows)",
    ]
    if joint.logistic:
        title = _title("Joint logistic model", joint.group)
        lines.append(f"refit({title},\n  y ~ {formula},\n  rows, logistic = TRUE)")
    return "\n".join(lines)


def _formula(fixed: str, terms: Iterable[str]) -> str:
    return " + ".join([fixed, *(f"(1 | {_term(term)})" for term in terms)])


def _term(term: str) -> str:
    return ":".join(name if name == LEVEL else _name(name) for name in term.split(":"))


def _factors(names: Iterable[str]) -> str:
    return _vector(map(_name, names))


def _name(factor: str) -> str:
    """A factor's name as it is if R can only read it as that, and else spelt in hexadecimal."""
    plain = re.fullmatch("[a-z]{3,}", factor) and factor not in _TAKEN
    return factor if plain else f"factor_{factor.encode().hex()}"


def _title(text: str, group: Group) -> str:
    return _string(f"{text} ({group_name(group)})" if group else text)


def _vector(names: Iterable[str]) -> str:
    return f"c({', '.join(map(_string, names))})"


def _string(text: str) -> str:
    """An R string of printable ASCII. R has no way to hold a null, which becomes U+FFFD."""
    escaped = (
        char if " " <= char <= "~" and char not in '"\\' else f"\\U{{{ord(char) or 0xFFFD:x}}}"
        for char in text
    )
    return f'"{"".join(escaped)}"'
