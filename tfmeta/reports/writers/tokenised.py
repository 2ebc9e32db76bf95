"""The formats of other tools, which hold only words and marks."""

from collections.abc import Iterable, Iterator

from tfmeta.corpus.labels import MARK
from tfmeta.corpus.tagged import TaggedSentence
from tfmeta.reports.writers import Output


def marked(sentences: Iterable[TaggedSentence], output: Output) -> Iterator[str]:
    for tagged in sentences:
        pairs = zip(tagged.sentence.words, tagged.metaphors, strict=True)
        yield " ".join([MARK + word if metaphor else word for word, metaphor in pairs]) + "\n"


def conll(sentences: Iterable[TaggedSentence], output: Output) -> Iterator[str]:
    for tagged in sentences:
        pairs = zip(tagged.sentence.words, tagged.metaphors, strict=True)
        yield "".join([f"{word}\t{'B-METAPHOR' if metaphor else 'O'}\n" for word, metaphor in pairs]) + "\n"
