"""An item's options in multiple choice: how its row holds them, and how a prompt shows them."""

import json
from collections.abc import Mapping, Sequence
from string import ascii_uppercase

#: A row has its options under this name, as a JSON list. Its target is the right one's letter.
CHOICES = "choices"

#: A row as it is shown has these too: each option's place in the data, and the lettered list.
ORDER, LISTED = "{order}", "{choices}"


def letter(place: int) -> str:
    """Name a place in a list, as a spreadsheet names its columns.

    Examples
    --------
    >>> [letter(place) for place in (0, 25, 26)]
    ['A', 'Z', 'AA']
    """
    rounds, last = divmod(place, len(ascii_uppercase))
    return (letter(rounds - 1) if rounds else "") + ascii_uppercase[last]


def options_of(row: Mapping[str, str]) -> dict[str, str]:
    """Return the text of each of a row's options, by its letter."""
    return {letter(place): text for place, text in enumerate(json.loads(row[CHOICES]))}


def reordered(
    row: Mapping[str, str], order: Sequence[int], *, target: str, columns: Sequence[str]
) -> dict[str, str]:
    r"""Return a row as it is shown. ``columns`` are those that hold an option each, if any do.

    Examples
    --------
    >>> row = reordered({"choices": '["yes", "no"]', "key": "A"}, [1, 0], target="key", columns=[])
    >>> row[LISTED], row["key"]
    ('A. no\nB. yes', 'B')
    """
    given = list(options_of(row).items())
    letters, texts = zip(*(given[place] for place in order), strict=True)
    return {
        **row,
        **dict(zip(columns, texts, strict=False)),
        CHOICES: json.dumps(texts),
        target: letter(letters.index(row[target])),
        ORDER: " ".join(map(str, order)),
        LISTED: "\n".join(f"{letter(place)}. {text}" for place, text in enumerate(texts)),
    }
