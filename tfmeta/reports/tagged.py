"""The output formats of `tag`. Each generates text, so that sentences are written as they are tagged."""

import csv
import io
import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, compress, groupby, pairwise
from operator import add, attrgetter
from typing import TextIO

import click
import numpy as np
from pydantic_core import to_json

from tfmeta.corpus.cells import guard
from tfmeta.corpus.labels import MARK
from tfmeta.corpus.model import Sentence
from tfmeta.corpus.tagged import TaggedSentence
from tfmeta.corpus.token_lists import token_id
from tfmeta.errors import TfmetaError
from tfmeta.reports.console import WORDS, counted, printable

logger = logging.getLogger(__name__)

CSV_COLUMNS = (
    "text_id",
    "sentence_id",
    "position",
    "token",
    "start",
    "end",
    "probability",
    "metaphor",
    "label",
)
DECIMALS = 6
# A page shades no word with a lower probability.
FAINTEST = 0.05


def write_tagged(
    sentences: Iterable[TaggedSentence], format: str, stream: TextIO, *, words: str, track: str | None = None
) -> None:
    """Write tagged sentences. `words` says which words could be marked; `track` is the list to answer."""
    terminal = stream.isatty()
    formats = {
        "text": lambda: _text(sentences, words, colour=terminal),
        "marked": lambda: _marked(sentences),
        "jsonl": lambda: _jsonl(sentences, words),
        "csv": lambda: _csv(sentences),
        "conll": lambda: _conll(sentences),
        "html": lambda: _html(sentences, words),
        "answer": lambda: _answer(sentences, track),
    }
    if format in ("marked", "csv", "conll"):
        logger.info("Marking %s.", WORDS[words])
    for part in formats[format]():
        stream.write(printable(part, keep="\t\n") if terminal and format != "text" else part)
        stream.flush()


def _spans(sentence: Sentence) -> Sequence[tuple[int, int]]:
    """Offsets are into the user's text or, for a tokenised corpus, into the words joined by spaces."""
    if sentence.spans is not None:
        return sentence.spans
    starts = accumulate((len(word) + 1 for word in sentence.words), initial=0)
    return [(start, after - 1) for start, after in pairwise(starts)]


def _tokens(tagged: TaggedSentence) -> Iterator[tuple[str, tuple[int, int], float, bool]]:
    probabilities = np.array(tagged.probabilities, float).round(DECIMALS).tolist()
    columns = tagged.sentence.words, _spans(tagged.sentence), probabilities, map(bool, tagged.metaphors)
    return zip(*columns, strict=True)


def _spaces(sentence: Sentence) -> list[str]:
    """Return the space, if any, that the writer put before each word."""
    return ["", *[" " if start > end else "" for (_, end), (start, _) in pairwise(_spans(sentence))]]


def _by_text(sentences: Iterable[TaggedSentence]) -> Iterator[tuple[str, Iterator[TaggedSentence]]]:
    return groupby(sentences, attrgetter("text_id"))


def _rows(rows: Iterable[Sequence[object]]) -> str:
    lines = io.StringIO()
    csv.writer(lines, lineterminator="\n").writerows(rows)
    return lines.getvalue()


def _text(sentences: Iterable[TaggedSentence], words: str, colour: bool) -> Iterator[str]:
    def show(word: str) -> str:
        return click.style(f"[{word}]", fg="magenta", bold=True) if colour else f"[{word}]"

    marked = 0
    for text_id, members in _by_text(sentences):
        yield f"# {printable(text_id)}\n"
        for tagged in members:
            shown = [word if word.isprintable() else printable(word) for word in tagged.sentence.words]
            for position in compress(range(len(shown)), tagged.metaphors):
                shown[position] = show(shown[position])
                marked += 1
            yield "".join(map(add, _spaces(tagged.sentence), shown)) + "\n"
        yield "\n"
    yield f"{counted(marked, 'metaphor')} in brackets, among {WORDS[words]}.\n"


def _marked(sentences: Iterable[TaggedSentence]) -> Iterator[str]:
    for tagged in sentences:
        pairs = zip(tagged.sentence.words, tagged.metaphors, strict=True)
        yield " ".join([MARK + word if metaphor else word for word, metaphor in pairs]) + "\n"


def _conll(sentences: Iterable[TaggedSentence]) -> Iterator[str]:
    for tagged in sentences:
        pairs = zip(tagged.sentence.words, tagged.metaphors, strict=True)
        yield "".join([f"{word}\t{'B-METAPHOR' if metaphor else 'O'}\n" for word, metaphor in pairs]) + "\n"


def _jsonl(sentences: Iterable[TaggedSentence], words: str) -> Iterator[str]:
    for tagged in sentences:
        tokens = [
            {"text": text, "start": start, "end": end, "probability": chance, "metaphor": mark, "label": None}
            for text, (start, end), chance, mark in _tokens(tagged)
        ]
        line = {
            "text_id": tagged.text_id,
            "sentence_id": tagged.sentence.id,
            "words": words,
            "tokens": tokens,
        }
        yield to_json(line).decode() + "\n"


def _csv(sentences: Iterable[TaggedSentence]) -> Iterator[str]:
    yield _rows([CSV_COLUMNS])
    for tagged in sentences:
        ids = guard(tagged.text_id), guard(tagged.sentence.id)
        yield _rows(
            (*ids, position, guard(text), start, end, f"{probability:.{DECIMALS}f}", int(metaphor), "")
            for position, (text, (start, end), probability, metaphor) in enumerate(_tokens(tagged), 1)
        )


def _shaded(tagged: TaggedSentence) -> tuple[list[tuple[str, str, int, bool]], str, int]:
    """Return the shaded words (text before, word, percentage, mark), the text after them, and the length."""
    shaded, plain, sentence = [], "", tagged.sentence
    columns = _spaces(sentence), sentence.words, tagged.probabilities, tagged.metaphors
    for space, word, probability, metaphor in zip(*columns, strict=True):
        if metaphor or probability >= FAINTEST:
            shaded.append((plain + space, word, round(100 * probability), metaphor))
            plain = ""
        else:
            plain += space + word
    return shaded, plain, len(sentence.words)


def _html(sentences: Iterable[TaggedSentence], words: str) -> Iterator[str]:
    from tfmeta.reports.pages import page_template

    texts = ((text_id, map(_shaded, members)) for text_id, members in _by_text(sentences))
    page = page_template("tagged.html").stream(texts=texts, words=WORDS[words])
    page.enable_buffering(1000)
    return iter(page)


def choose_track(sentences: Iterable[Sentence], track: str | None) -> str | None:
    """Return the token list that an answer is for, or None if there is none and every token is answered."""
    tracks = sorted({name for sentence in sentences for name in sentence.tracks})
    if track is None and len(tracks) > 1:
        raise TfmetaError(f"The corpus has several token lists. Choose one with --track {'|'.join(tracks)}.")
    if track is not None and track not in tracks:
        raise TfmetaError(f"The input has no token list for {track}. Give one with --tokens {track}=FILE.")
    return track or next(iter(tracks), None)


def _answer(sentences: Iterable[TaggedSentence], track: str | None) -> Iterator[str]:
    for tagged in sentences:
        sentence = tagged.sentence
        positions = sentence.tracks.get(track, ()) if track else range(len(sentence.words))
        yield _rows(
            (token_id(tagged.text_id, sentence.id, position), int(tagged.metaphors[position]))
            for position in positions
        )
