import pytest

from tfmeta.corpus.model import Corpus, Sentence, Text


@pytest.fixture
def make_corpus():
    """Build a corpus from texts with a sentence per line and M_ marks, and each field's values."""

    def sentence(number, line):
        marked = line.split()
        words = tuple(word.removeprefix("M_") for word in marked)
        return Sentence(str(number), words, tuple(int(word.startswith("M_")) for word in marked))

    def make(texts, **fields):
        return Corpus(
            "sample",
            tuple(
                Text(
                    f"t{index}",
                    tuple(sentence(number, line) for number, line in enumerate(text.splitlines(), 1)),
                    {field: str(values[index]) for field, values in fields.items()},
                )
                for index, text in enumerate(texts)
            ),
        )

    return make
