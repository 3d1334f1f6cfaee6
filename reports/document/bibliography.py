"""The works that a report cites, from ``references.bib``.

There each entry follows a blank line and a comment with its citation, as the text spells it.
"""

from importlib import metadata, resources


def references() -> dict[str, str]:
    """Return each work's BibTeX, by its citation."""
    text = (resources.files(__package__) / "references.bib").read_text("utf-8")
    entries = (part.strip().partition("\n") for part in text.split("\n\n"))
    return {comment.removeprefix("% "): entry for comment, _, entry in entries}


def bibtex(text: str) -> str:
    """Return the entries of the works that ``text`` cites, and that of shotstats."""
    own = (
        "@misc{shotstats,\nkey = {shotstats}, title = {shotstats: statistics for prompt "
        f"experiments}}, note = {{Version {metadata.version('shotstats')}}}}}"
    )
    cited = [entry for citation, entry in references().items() if citation in text]
    return "\n\n".join([*cited, own])
