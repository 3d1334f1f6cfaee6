"""Patterns that are searched for in every reply, and so must be quick."""


def word_start(*patterns: str, any_case: bool = False) -> str:
    r"""Return the pattern ``\b(?:first|second)``, for patterns that each open with a letter.

    Python skips to where a pattern's first letters occur, but only if nothing stands before them,
    not even ``\b``, and case counts. Otherwise a search takes five to ten times as long.

    Examples
    --------
    >>> import re
    >>> re.findall(word_start("wait", "no+", any_case=True), "Wait, I await NOO snow")
    ['Wait', 'NOO']
    """
    starts = (
        rf"{first}(?<!\w.)(?{'i' * any_case}:{pattern[1:]})"
        for pattern in patterns
        for first in (pattern[0] + pattern[0].upper() * any_case)
    )
    return f"(?:{'|'.join(starts)})"
