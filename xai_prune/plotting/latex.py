"""The pieces of a booktabs table."""

from collections.abc import Iterable, Sequence

_SPECIAL = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    # Braces stop ligatures, and a row's first sign being read as an argument of the last \\.
    **{sign: f"{{{sign}}}" for sign in "[]*`'"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
}
ABSENT = "--"


def escape(text: object) -> str:
    r"""
    >>> print(escape("a_b&c% $x_{1 a\\u"))
    a\_b\&c\% \$x\_\{1 a\textbackslash{}u
    """
    words = " ".join(str(text).split())
    return words.translate(str.maketrans(_SPECIAL)).replace("--", "-{}-")


def row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def across(columns: int, text: str) -> str:
    """A row of one cell."""
    return row([rf"\multicolumn{{{columns}}}{{l}}{{{text}}}"])


def tabular(caption: str, labels: int, header: Sequence[str], blocks: Iterable[list[str]]) -> str:
    """Rules part the blocks of rows. The first `labels` columns are text, and the others numbers.

    The caption is a comment: the float around the table is the author's.
    """
    alignment = "l" * labels + "r" * (len(header) - labels)
    lines = [f"% {caption}", rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", row(header)]
    for block in blocks:
        lines += [r"\midrule", *block]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])
