"""Names for paths that leave out the user's folders, since results are shared."""

import re
from collections import Counter
from collections.abc import Iterable

_FOLDERS = re.compile(
    r"""
    (?<![\w.\\)\]}<]) (?<![:/]/)
    (?: \w+:/{2,3} | ~\w*[/\\] | \.\.?/ | / | \\\\ | [A-Za-z]:(?!\\[nrt]\\)[/\\]+ )  # a root
    (?:
        # A folder may hold spaces, but not the end of a quotation or of a file's name,
        (?!\s) (?: (?! ['"]\W | \.[a-z]{2,7}\W?\s ) [^/\\\n:] | :(?=\S) )+
        (?<![\s'"(\[=,:])  # and it does not end as the words before another path would.
        [/\\]+ (?=[\w.])
    )+
    | (?<![^\s=,:]) ~\w*/ (?=[\w.])
    | (?<!\w) __[^\W_]\S*__ (?=[^\W_])     # as lm-eval spells a path in a folder's name
    """,
    re.VERBOSE,
)
_HOST = re.compile(r"(?<=\w://)[^\s/'\"]+")
_QUERY = re.compile(r"\?\w+=[^\s'\"]*")
_PATH = re.compile(rf"(?!(?!file)\w+://) (?: {_FOLDERS.pattern} ) [^,\n]*", re.VERBOSE)

#: The steps of a path up to a user's own folder, which bears their name.
_TO_USER = re.compile(r"(?i)(?:.*?/)??(?:(?:homes?\d*|users?|scratch|people)/)+[^/]+")
_BARE_HOME = re.compile(r"(?<=[/\\])(home|Users)[/\\]+[\w.-]+[/\\]*(?![\w./\\-])")


def without_folders(text: str) -> str:
    r"""Cut each path or address within ``text`` to its last part.

    Examples
    --------
    >>> without_folders(r"pretrained=/home/Ann Lee/ckpt, not 'C:\Users\bo\a.csv' or org/model")
    "pretrained=ckpt, not 'a.csv' or org/model"
    """
    return _FOLDERS.sub("", _QUERY.sub("", _HOST.sub("…", _BARE_HOME.sub(r"\1", text))))


def distinct_endings(paths: Iterable[str], taken: Iterable[str] = ()) -> dict[str, str]:
    r"""Return for each path its shortest ending that no other has, and that is not ``taken``.

    No ending reaches up to a user's own folder. Paths that differ only there are numbered.

    Examples
    --------
    >>> list(distinct_endings(["/me/a/last", r"C:\me\b\last", "/me/gpt2/"]).values())
    ['a/last', 'b/last', 'gpt2']
    >>> list(distinct_endings(["/home/al/last", "/home/bo/last"]).values())
    ['last', 'last (2)']
    """
    steps = {path: public_steps(path) or ["home"] for path in paths}
    endings = {
        path: ["/".join(own[at:]) for at in reversed(range(len(own)))]
        for path, own in steps.items()
    }
    holders = Counter(ending for own in endings.values() for ending in own)
    used, names = set(taken), {}
    for path, own in endings.items():
        name = stem = next((e for e in own if holders[e] == 1 and e not in used), own[0])
        number = 1
        while name in used:
            number += 1
            name = f"{stem} ({number})"
        used.add(name)
        names[path] = name
    return names


def public_steps(path: str) -> list[str]:
    """Return the folders and the name in a path, from below any folder that names a user."""
    # lm-eval names a model's folder after its path, with two underscores for each slash.
    steps = re.split("__" if path.startswith("__") else r"[\\/]", path.removeprefix("file://"))
    steps = [step for step in steps if not re.fullmatch(r"\.{0,2}|~\w*|[A-Za-z]:", step)]
    if to_user := _TO_USER.match("/".join(steps)):
        is_file = to_user[0].count("/") == len(steps) - 1 and "." in steps[-1]
        return steps[to_user[0].count("/") + 1 - is_file :]
    return steps[2:] if path.startswith("\\\\") and steps[2:] else steps  # a server and its share


def short_names(names: Iterable[str]) -> dict[str, str]:
    """Return a short form of each name that is a path, or that holds one.

    Examples
    --------
    >>> short_names(["/home/me/gpt2", "openai/gpt-4o", "pretrained=~/opt,dtype=float32"])
    {'/home/me/gpt2': 'gpt2', 'pretrained=~/opt,dtype=float32': 'pretrained=opt,dtype=float32'}
    """
    paths = {name: _PATH.findall(name) for name in names}
    plain = [name for name, own in paths.items() if not own]
    endings = distinct_endings((path for own in paths.values() for path in own), plain)
    return {
        name: _PATH.sub(lambda found: endings[found[0]], name) for name, own in paths.items() if own
    }
