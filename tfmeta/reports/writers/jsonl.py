"""A JSON object per sentence."""

from collections.abc import Iterable, Iterator

from pydantic_core import to_json

from tfmeta.corpus.tagged import TaggedSentence
from tfmeta.reports.writers import Output
from tfmeta.reports.writers.parts import tokens


def json_lines(sentences: Iterable[TaggedSentence], output: Output) -> Iterator[str]:
    for tagged in sentences:
        line = {
            "text_id": tagged.text_id,
            "sentence_id": tagged.sentence.id,
            "metadata": dict(tagged.metadata),
            "words": output.words,
            "tokens": [
                {
                    "text": text,
                    "start": start,
                    "end": end,
                    "probability": p,
                    "metaphor": mark,
                    "label": label,
                    "lemma": lemma,
                    "word_class": word_class,
                    "domain": domain,
                    "novelty": novelty,
                }
                for text, (start, end), p, mark, label, (lemma, word_class, domain, novelty) in tokens(tagged)
            ],
        }
        yield to_json(line).decode() + "\n"
