"""The ways in which corpora write a label."""

import re

from tfmeta.errors import TfmetaError

MARK = "M_"
MARKED_WORD = re.compile(r"(?<!\w)M_\S")
# After a capital, as in TEAM_LEAD, the letters belong to the word.
ANY_MARK = re.compile(r"(?<![A-Z])M_")
LABELS = {
    **dict.fromkeys(["0", "0.0", "false", "no", "literal", "o"], 0),
    **dict.fromkeys(["1", "1.0", "true", "yes", "metaphor", "b", "i", "b-metaphor", "i-metaphor"], 1),
    **dict.fromkeys(["b-met", "i-met"], 1),
}


def parse_label(cell: str, where: str) -> int:
    label = LABELS.get(cell.strip().lower())
    if label is None:
        raise TfmetaError(f"{where}: {cell[:40]!r} is not a label. Write 1 for a metaphor and 0 otherwise.")
    return label


def strip_marks(tokens: list[str], where: str) -> tuple[list[str], list[int]]:
    """Return the words and their labels. A mark may also stand inside a token, as in `M_upM_to`."""
    words, labels = list(tokens), [0] * len(tokens)
    for position in [position for position, token in enumerate(tokens) if MARK in token]:
        words[position], marks = ANY_MARK.subn("", tokens[position])
        labels[position] = min(marks, 1)
    if "" in words:
        raise TfmetaError(f"{where}: a mark {MARK} stands alone. Join it to its word.")
    return words, labels
