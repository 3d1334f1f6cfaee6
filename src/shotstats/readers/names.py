"""Names for paths that leave out the user's folders, since results are shared."""

import re
from collections import Counter
from collections.abc import Iterable

#: A path within a name: from a root, a drive or a share, from home, or from here.
_PATH = re.compile(
    r"(?:^|(?<=[=, ])|(?<=\w:)|(?<=\w/)(?=/))"
    r"(?:file://|/[^\s/]+/|[A-Za-z]:[\\/](?!/)|\\\\\w|(?:~\w*|\.\.?)[\\/]|__(?:home|Users)__)"
    r"[^,\n]+"
)


def distinct_endings(paths: Iterable[str], taken: Iterable[str] = ()) -> dict[str, str]:
    r"""Return for each path its shortest ending that no other has, and that is not ``taken``.

    Examples
    --------
    >>> list(distinct_endings(["/me/a/last", r"C:\me\b\last", "/me/gpt2/"]).values())
    ['a/last', 'b/last', 'gpt2']
    """
    steps = {path: _steps(path) for path in paths}
    endings = {
        path: ["/".join(own[at:]) for at in reversed(range(len(own)))]
        for path, own in steps.items()
    }
    holders = Counter(ending for own in endings.values() for ending in own)
    used, names = set(taken), {}
    for path, own in endings.items():
        name = stem = next((e for e in own if holders[e] == 1 and e not in used), own[-1])
        number = 1
        while name in used:
            number += 1
            name = f"{stem} ({number})"
        used.add(name)
        names[path] = name
    return names


def _steps(path: str) -> list[str]:
    # lm-eval names a model's folder after its path, with two underscores for each slash.
    steps = re.split("__" if path.startswith("__") else r"[\\/]", path.removeprefix("file://"))
    return [step for step in steps if not re.fullmatch(r"\.{0,2}|~\w*|[A-Za-z]:", step)] or [path]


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
