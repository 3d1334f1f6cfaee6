"""Battles, as Chatbot Arena and MT-Bench keep them: two models, and which of them won."""

from dataclasses import replace

import numpy as np
import pandas as pd

from shotstats.design.columns import WIN
from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError, count
from shotstats.readers.files import text_column
from shotstats.readers.files.header import column_key
from shotstats.readers.logs.names import item_name
from shotstats.readers.names import short_names
from shotstats.readers.parts import Part, ReadOptions
from shotstats.readers.tables.values import MISSING, as_levels, as_numbers
from shotstats.table import Source, Table

TOOL = "battles"

#: What the columns ``winner_model_a`` and the like, or the words in ``winner``, give ``model_b``.
_FLAGS = {"winner_model_a": 0.0, "winner_model_b": 1.0, "winner_tie": 0.5}
_WORDS = {
    r"(?:model[ _-]?)?a": 0.0,
    r"(?:model[ _-]?)?b": 1.0,
    r"(?:tied?|draw)(?:[ _(].*)?|both[ _-]?(?:bad|good)": 0.5,
}


def convert(plain: Part, request: ReadOptions) -> Part | None:
    """Read a table of battles as ``model_b``'s wins; return ``None`` for any other table."""
    names = {column_key(name): name for name in plain.frame.columns}
    judged = ["winner"] if "winner" in names else list(_FLAGS)
    if not {"model_a", "model_b", *judged} <= set(names) or WIN in names:
        return None
    own = [names[key] for key in ("model_a", "model_b", *judged)]
    if {column_key(name) for name in request.outcomes} - {WIN, "winner"}:
        return None
    a, b, *cells = (text_column(plain.frame[name]).str.strip() for name in own)
    if cells[0].str.lower().isin(("win", "loss")).any():
        return None  # these words do not say whose win it is
    if taken := [names[key] for key in ("model", "opponent") if key in names]:
        raise ShotstatsError(
            f"{plain.title} has a column {taken[0]!r} beside model_a and model_b, which already "
            "name the models. Rename it."
        )
    _refuse((a == "") | (b == ""), plain, "model_a or model_b is empty. Name both models.")
    win = _from_words(a, b, cells[0], plain) if len(cells) == 1 else _from_flags(cells, plain)
    frame = plain.frame.drop(columns=own).assign(model=b, opponent=a, **{WIN: win})
    if "question_id" in names and "item" not in names:
        frame["item"] = as_levels(frame[names["question_id"]], item_name)
    table = Table(frame, (Source(TOOL, plain.path, len(frame)),), outcome=WIN)
    # Files of battles are parts of one contest, and not levels.
    return replace(plain, table=table, run=TOOL)


def _from_words(a: pd.Series, b: pd.Series, winner: pd.Series, plain: Part) -> pd.Series:
    words = winner.str.lower()
    sides = np.select([words.str.fullmatch(word) for word in _WORDS], [*_WORDS.values()], np.nan)
    named = pd.Series(np.select([winner == a, winner == b], [0.0, 1.0], np.nan), winner.index)
    _refuse(
        ((named - sides).abs() > 0) & (a != b),
        plain,
        "the winner could be a side or the name of the model on the other side. "
        "Write model_a or model_b.",
    )
    win = named.where(named.notna(), sides)
    unknown = win.isna() & ~words.isin(MISSING)
    _refuse(
        unknown,
        plain,
        f"the winner {winner.iloc[unknown.argmax()][:60]!r} is neither model. Write model_a, "
        "model_b or tie, and leave the cell empty where there is no judgment.",
    )
    return win


def _from_flags(cells: list[pd.Series], plain: Part) -> pd.Series:
    flags = pd.concat([as_numbers(column, plain.title) for column in cells], axis=1).fillna(0)
    odd = ~flags.isin((0, 1)).all(axis=1) | (flags.sum(axis=1) > 1)
    _refuse(odd, plain, f"one of {', '.join(_FLAGS)} must be 1, and the others 0.")
    return (flags * [*_FLAGS.values()]).sum(axis=1).where(flags.any(axis=1))


def _refuse(rows: pd.Series, plain: Part, problem: str) -> None:
    if rows.any():
        raise ShotstatsError(f"{plain.title}, data row {rows.argmax() + 1:,}: {problem}")


def oriented(parts: list[Part], request: ReadOptions) -> list[Part]:
    """Make the same model of each pair the opponent, whichever side it was on.

    That is the model which all the others met, else the baseline, else whichever of the two was
    ``model_a`` more often.
    """
    sides = pd.concat([part.frame[["opponent", "model"]].astype("str") for part in parts])
    sides = sides[sides["opponent"] != sides["model"]]
    if sides.empty:
        raise ShotstatsError(f"In {parts[0].title}, model_a is always model_b. Name two models.")
    firsts = sides["opponent"].value_counts(sort=False).sort_values(ascending=False, kind="stable")
    met = pd.concat([sides["opponent"], sides["model"]]).value_counts()
    paths = {short: path for path, short in short_names(met.index).items()}
    baseline = paths.get(request.baseline or "", request.baseline)
    common = met.index[0] if len(met) > 2 and met.iloc[0] == len(sides) else None
    opponent = common or (baseline if baseline in met else None)
    ranks = {name: n for n, name in enumerate(dict.fromkeys([opponent, *firsts.index, *met.index]))}
    done = [_turned(part, ranks, opponent, request) for part in parts]
    # A file with no battle left still has its say.
    notes = [note for part in done if part.frame.empty for note in part.table.notes]
    return [part.having(part.frame, *notes) for part in done]


def _turned(
    part: Part, ranks: dict[str | None, int], opponent: str | None, request: ReadOptions
) -> Part:
    frame = part.frame
    a, b = frame["opponent"].astype("str"), frame["model"].astype("str")
    turn = b.map(ranks) < a.map(ranks)
    win = frame[WIN].mask(turn, 1 - frame[WIN])
    frame = frame.assign(opponent=a.mask(turn, b), model=b.mask(turn, a), **{WIN: win})
    for name in set(request.outcomes) - {WIN}:  # --outcome winner means these wins too
        frame[name] = win.map({0.0: "loss", 0.5: "tie", 1.0: "win"})
    others = (a != b) & (frame["opponent"] != opponent) & (opponent is not None)
    text = "{file}: left out {battles} {why}."
    notes = [
        Note("battles_left_out", text, file=part.file, battles=count(n, "battle"), why=why)
        for rows, why in ((a == b, "of a model with itself"), (others, "without the baseline"))
        if (n := int(rows.sum()))
    ]
    return part.having(frame[(a != b) & ~others].reset_index(drop=True), *notes)
