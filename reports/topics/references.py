"""The works that a report's methods paragraph cites."""

from importlib import metadata

_ARTICLE = (
    "@article{{{},\nauthor = {{{}}},\ntitle = {{{}}},\n"
    "journal = {{{}}}, year = {}, volume = {}, pages = {{{}}}}}"
)
_JASA = "Journal of the American Statistical Association"

#: BibTeX, by the citation as the text spells it.
REFERENCES = {
    "Baayen et al. 2008": _ARTICLE.format(
        "baayen2008mixed",
        "Baayen, R. H. and Davidson, D. J. and Bates, D. M.",
        "Mixed-effects modeling with crossed random effects for subjects and items",
        *("Journal of Memory and Language", 2008, 59, "390--412"),
    ),
    "Satterthwaite 1946": _ARTICLE.format(
        "satterthwaite1946approximate",
        "Satterthwaite, F. E.",
        "An approximate distribution of estimates of variance components",
        *("Biometrics Bulletin", 1946, 2, "110--114"),
    ),
    "Johnson 1978": _ARTICLE.format(
        "johnson1978modified",
        "Johnson, Norman J.",
        "Modified t tests and confidence intervals for asymmetrical populations",
        *(_JASA, 1978, 73, "536--544"),
    ),
    "Holm 1979": _ARTICLE.format(
        "holm1979simple",
        "Holm, Sture",
        "A simple sequentially rejective multiple test procedure",
        *("Scandinavian Journal of Statistics", 1979, 6, "65--70"),
    ),
    "Wilson 1927": _ARTICLE.format(
        "wilson1927probable",
        "Wilson, Edwin B.",
        "Probable inference, the law of succession, and statistical inference",
        *(_JASA, 1927, 22, "209--212"),
    ),
    "DeLong et al. 1988": _ARTICLE.format(
        "delong1988comparing",
        "DeLong, E. R. and DeLong, D. M. and Clarke-Pearson, D. L.",
        "Comparing the areas under two or more correlated receiver operating characteristic "
        "curves: a nonparametric approach",
        *("Biometrics", 1988, 44, "837--845"),
    ),
    "Hand and Till 2001": _ARTICLE.format(
        "hand2001simple",
        "Hand, David J. and Till, Robert J.",
        "A simple generalisation of the area under the {ROC} curve for multiple class "
        "classification problems",
        *("Machine Learning", 2001, 45, "171--186"),
    ),
    "Zhao et al. 2021": (
        "@inproceedings{zhao2021calibrate,\n"
        "author = {Zhao, Zihao and Wallace, Eric and Feng, Shi and Klein, Dan and Singh, Sameer},\n"
        "title = {Calibrate before use: improving few-shot performance of language models},\n"
        "booktitle = {Proceedings of the 38th International Conference on Machine Learning}, "
        "year = 2021, pages = {12697--12706}}"
    ),
}


def bibtex(text: str) -> str:
    """Return the entries of the works that ``text`` cites, and that of shotstats."""
    own = (
        "@misc{shotstats,\nkey = {shotstats}, title = {shotstats: statistics for prompt "
        f"experiments}}, note = {{Version {metadata.version('shotstats')}}}}}"
    )
    cited = [entry for citation, entry in REFERENCES.items() if citation in text]
    return "\n\n".join([*cited, own])
