"""Running text as the unlabelled sentences of a corpus."""

from collections.abc import Iterable, Iterator

from tfmeta.corpus.model import UNLABELLED, Sentence
from tfmeta.texts.splitting import Words, block_sentences, text_sentences


def split_text(text: str, name: object = "The text") -> Iterator[Sentence]:
    """Yield a text's sentences, numbered from 1. Each span is a word's place in `text`."""
    yield from numbered(text_sentences(text, name))


def split_blocks(blocks: Iterable[str], name: object) -> Iterator[Sentence]:
    """Like `split_text` for text that arrives in pieces."""
    return numbered(block_sentences(blocks, name))


def numbered(sentences: Iterable[Words]) -> Iterator[Sentence]:
    for number, (words, spans) in enumerate(sentences, 1):
        yield Sentence(str(number), words, (UNLABELLED,) * len(words), spans=spans)
