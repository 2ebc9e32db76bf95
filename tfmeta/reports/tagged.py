"""The output formats of `tag`. Each generates text, so that sentences are written as they are tagged."""

import csv
import io
import json
import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, groupby
from operator import attrgetter
from typing import NamedTuple, TextIO

import click
import numpy as np

from tfmeta.corpus.cells import guard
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


class Token(NamedTuple):
    text: str
    start: int
    end: int
    probability: float
    metaphor: bool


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
    if format not in formats:
        raise TfmetaError(f'There is no format "{format}". The formats are: {", ".join(formats)}.')
    if format in ("marked", "csv", "conll"):
        logger.info("Marking %s.", WORDS[words])
    for part in formats[format]():
        stream.write(printable(part, keep="\t\n") if terminal and format != "text" else part)
        stream.flush()


def _tokens(tagged: TaggedSentence) -> list[Token]:
    """Offsets are into the user's text or, for a tokenised corpus, into the words joined by spaces."""
    words, spans = tagged.sentence.words, tagged.sentence.spans
    if spans is None:
        ends = accumulate(len(word) + 1 for word in words)
        spans = tuple((end - len(word) - 1, end - 1) for word, end in zip(words, ends, strict=True))
    probabilities = np.array(tagged.probabilities, float).round(DECIMALS).tolist()
    columns = words, *zip(*spans, strict=True), probabilities, map(bool, tagged.metaphors)
    return list(map(Token._make, zip(*columns, strict=True)))


def _spaced(tagged: TaggedSentence) -> Iterator[tuple[str, Token]]:
    """Yield each token with the space, if any, that the writer put before it."""
    tokens = _tokens(tagged)
    for index, token in enumerate(tokens):
        yield " " if index and token.start > tokens[index - 1].end else "", token


def _by_text(sentences: Iterable[TaggedSentence]) -> Iterator[tuple[str, Iterator[TaggedSentence]]]:
    return groupby(sentences, attrgetter("text_id"))


def _rows(rows: Iterable[Sequence[object]]) -> str:
    lines = io.StringIO()
    csv.writer(lines, lineterminator="\n").writerows(rows)
    return lines.getvalue()


def _text(sentences: Iterable[TaggedSentence], words: str, colour: bool) -> Iterator[str]:
    def show(token: Token) -> str:
        if not token.metaphor:
            return printable(token.text)
        bracketed = f"[{printable(token.text)}]"
        return click.style(bracketed, fg="magenta", bold=True) if colour else bracketed

    marked = 0
    for text_id, members in _by_text(sentences):
        yield f"# {printable(text_id)}\n"
        for tagged in members:
            marked += sum(map(bool, tagged.metaphors))
            yield "".join(space + show(token) for space, token in _spaced(tagged)) + "\n"
        yield "\n"
    yield f"{counted(marked, 'metaphor')} in brackets, among {WORDS[words]}.\n"


def _marked(sentences: Iterable[TaggedSentence]) -> Iterator[str]:
    for tagged in sentences:
        yield " ".join("M_" * token.metaphor + token.text for token in _tokens(tagged)) + "\n"


def _conll(sentences: Iterable[TaggedSentence]) -> Iterator[str]:
    for tagged in sentences:
        lines = (f"{token.text}\t{'B-METAPHOR' if token.metaphor else 'O'}\n" for token in _tokens(tagged))
        yield "".join(lines) + "\n"


def _jsonl(sentences: Iterable[TaggedSentence], words: str) -> Iterator[str]:
    for tagged in sentences:
        tokens = [
            {"text": text, "start": start, "end": end, "probability": chance, "metaphor": mark, "label": None}
            for text, start, end, chance, mark in _tokens(tagged)
        ]
        line = {
            "text_id": tagged.text_id,
            "sentence_id": tagged.sentence.id,
            "words": words,
            "tokens": tokens,
        }
        yield json.dumps(line, ensure_ascii=False) + "\n"


def _csv(sentences: Iterable[TaggedSentence]) -> Iterator[str]:
    yield _rows([CSV_COLUMNS])
    for tagged in sentences:
        ids = guard(tagged.text_id), guard(tagged.sentence.id)
        yield _rows(
            (*ids, position, guard(text), start, end, f"{probability:.{DECIMALS}f}", int(metaphor), "")
            for position, (text, start, end, probability, metaphor) in enumerate(_tokens(tagged), 1)
        )


def _html(sentences: Iterable[TaggedSentence], words: str) -> Iterator[str]:
    from tfmeta.reports.pages import page_template

    texts = ((text_id, map(_spaced, members)) for text_id, members in _by_text(sentences))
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
