"""Text and tables in LaTeX. Text stays text."""

import re
from collections.abc import Iterable

from cybercl.progress import printable

_ESCAPES = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "\n": " ",
    "±": r"$\pm$",
    "−": "$-$",
}
_UNKNOWN = re.compile(r"[^\n -~¡-ÿĀ-ĥĨ-ķĹ-ľŁ-ňŊ-ťŨ-ž–—−]")
"""What pdfLaTeX's usual fonts lack would stop it."""


def escape(text: str) -> str:
    text = _UNKNOWN.sub(lambda found: f"(U+{ord(found[0]):04X})", printable(text))
    return text.translate(str.maketrans(_ESCAPES))


def table_row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def fitted(columns: str, lines: Iterable[str]) -> list[str]:
    """A tabular that shrinks to the line if it must. It needs graphicx."""
    return [
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{columns}}}",
        *lines,
        r"\end{tabular}}",
    ]
