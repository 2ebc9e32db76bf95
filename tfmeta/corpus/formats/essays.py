"""A text per file, with M_ before metaphors: tokenised with a sentence per line, as in TOEFL, or prose."""

import logging
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path

from tfmeta.corpus.building import CorpusBuilder
from tfmeta.corpus.labels import MARK, MARKED_WORD, strip_marks
from tfmeta.corpus.prose import evidence_of_tokens
from tfmeta.errors import some
from tfmeta.limits import TOO_MANY_WORDS
from tfmeta.texts.documents import text_blocks

logger = logging.getLogger(__name__)

Spans = tuple[tuple[int, int], ...]

LINE = re.compile(r"([^\r\n]*)(?:\r\r\n|\r\n|\r|\n|\Z)")
WORD = re.compile(r"\S+")


def read_essays(files: Mapping[str, Path], builder: CorpusBuilder, listed: bool) -> None:
    """`listed` says that a token list names these texts, and so counts their lines and spaces."""
    texts = {text_id: "".join(text_blocks(path)) for text_id, path in files.items()}
    unmarked = [text_id for text_id, text in texts.items() if not MARKED_WORD.search(text)]
    marked = len(unmarked) < len(texts)
    if marked and not listed and (literal := [text_id for text_id in unmarked if texts[text_id].strip()]):
        logger.warning(
            f"{len(literal):,} of the {len(texts):,} texts have no M_ mark, and count as all literal: "
            f"{some(literal)}. Move out any that nobody has annotated."
        )
    tokenised = listed or (marked and sum(map(evidence_of_tokens, texts.values())) >= 0)
    for text_id, text in texts.items():
        path = files[text_id]
        for number, words, spans in tokenised_lines(text) if tokenised else prose_sentences(text, path):
            where = f"{path}, {'line' if tokenised else 'sentence'} {number}"
            labels = [0] * len(words)
            if marked:
                words, labels = strip_marks(words, where)
                spans = tuple((start + len(MARK) * text.startswith(MARK, start), end) for start, end in spans)
            builder.add(where, (text_id, str(number)), words, labels, spans=spans)
    builder.forget_labels_unless_marked()


def tokenised_lines(text: str) -> Iterator[tuple[int, list[str], Spans]]:
    for number, line in enumerate(LINE.finditer(text), 1):
        words = list(islice(WORD.finditer(text, *line.span(1)), TOO_MANY_WORDS))
        yield number, [word[0] for word in words], tuple(word.span() for word in words)


def prose_sentences(text: str, path: Path) -> Iterator[tuple[int, list[str], Spans]]:
    from tfmeta.corpus.running_text import split_text

    for number, sentence in enumerate(split_text(text, path), 1):
        yield number, list(sentence.words), sentence.spans or ()
