"""A file as `tag` saves it, with known marks and no model behind them."""

import numpy as np

from tfmeta.corpus import UNLABELLED, Sentence
from tfmeta.corpus.tagged import TaggedSentence
from tfmeta.reports.writers import WRITERS, write_tagged

MARKUP = "</script><img/src=x/onerror=alert(1)>"
LINES = {
    "fight": "We M_fight poverty today .",
    "water": "Money M_flooded the economy .",
    "plant": "Hope M_blossoms slowly .",
    "plain": "The council met on Monday .",
    "odd": f"=1+1 {MARKUP} שלום 😀 M_shines !",
}


def sentence(text_id, number, line, metadata):
    marked = line.split()
    words, marks = [word.removeprefix("M_") for word in marked], [word.startswith("M_") for word in marked]
    unlabelled = Sentence(str(number), tuple(words), (UNLABELLED,) * len(words))
    return TaggedSentence(text_id, unlabelled, [0.9 if mark else 0.01 for mark in marks], marks, metadata)


def speeches():
    """Sixteen texts. Hawks FIGHT, PLANT rises with the year, and the economy is WATER."""
    rng = np.random.default_rng(0)
    for number in range(16):
        party = "<b>Doves</b>" if number % 2 else "Hawks"
        counts = {"fight": 1 if number % 2 else 9, "water": 3 + rng.integers(3), "plant": number, "odd": 1}
        lines = [LINES[name] for name, count in counts.items() for _ in range(count)]
        lines += [LINES["plain"]] * (35 - len(lines))
        metadata = {"party": party, "year": str(1990 + number), "note": "" if number else "=SUM(A1)"}
        for place, line in enumerate(lines, 1):
            yield sentence(f"s{number:02}", place, line, metadata)


def save(path, sentences):
    sentences, format = list(sentences), path.suffix[1:]
    with path.open("w", encoding=WRITERS[format].encoding, newline="") as stream:
        write_tagged(sentences, format, stream, words="content", fields=list(sentences[0].metadata))
    return path
