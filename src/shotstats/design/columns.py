"""The names that the long table reserves."""

from shotstats.design.factors import DEFAULT_DESIGN

#: Analysed apart, never pooled, unless one of them is the factor.
APART = ("model", "shots", "task", "filter")

#: What a sentence calls one value of a column, where there is a word for it.
NOUNS = {name: name for name in ("wording", "model", "prompt", "system")} | {
    factor.name: factor.noun for factor in DEFAULT_DESIGN
}

#: Tells apart reruns of one prompt, which are averaged.
REPEAT = "repeat"

#: What places a row within its level, unless a design declares more.
DESIGN = (*(name for name in DEFAULT_DESIGN.names if name not in APART), REPEAT)

#: How many items a row's mean stands for, in a table that does not list them.
COUNT = "n"

#: Hashes of content that a run folder adds, so that runs can be stacked whatever their
#: numbering. ``prompt_key`` is equal for two rows exactly when the same model was given
#: the same text and label words.
KEYS = ("phrase_key", "set_key", "order_key", "item_key", "prompt_key")

#: Unless its table is the one look at a finished study, a run records in these how it was stopped,
#: what share of its data is in hand, and how many verdicts it has given at growing sizes.
LOOK, LOOK_SHARE, LOOK_NUMBER = LOOKS = ("look", "look_share", "look_number")

#: The values of `LOOK`. Rows that were for choosing the best prompt are no part of its measurement.
PLANNED, UNTIL_DECIDED, CHOOSING = "planned", "until decided", "choosing"

#: Each class has a column of this prefix and its name, with its label's log-probability.
LOG_PROBABILITY = "logprob_"

#: After an outcome's name: the same, with each option scored by its log-probability a character.
NORMALISED = "_norm"

#: True where no answer could be read out of a reply, which then counts as wrong.
UNREADABLE = "unreadable"

#: What is kept of another tool's log only to be quoted.
ITEM_TEXT, RIGHT_ANSWER, MODEL_ANSWER = "item_text", "right_answer", "model_answer"

#: What a call to a hosted model took. ``cost`` is in dollars.
USAGE = ("input_tokens", "output_tokens", "cost", "seconds")

#: The outcome of pairwise judgments: 1 for a win, 0 for a loss and a half for a tie.
WIN = "win"
