"""An export is published only if a process without tfmeta gets the tagger's probabilities from it."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from subprocess import PIPE, Popen
from typing import Any

import numpy as np

from tfmeta.corpus import Corpus, Sentence, Text
from tfmeta.errors import TfmetaError
from tfmeta.features.fields import Field
from tfmeta.serving.signature import LENGTH, PROBABILITY, sentence_inputs
from tfmeta.tagger import Tagger
from tfmeta.texts.tables import column_name
from tfmeta.texts.unicode import replace_surrogates

Columns = dict[str, Any]
# From an export's folder, a request, and whether the export has tensorflow-text ops, to the reply.
Ask = Callable[[Path, Columns, bool], Columns]

TOLERANCE = 2e-4
SHORT = ("Her", "argument", "collapsed", "under", "the", "weight", "of", "its", "own", "footnotes", ".")
RARE = ("“", "Zürich", "’s", "NAÏVE", "glimmerwick", "東京", "🌊", "”")
SENTENCES = (SHORT, RARE, ("Yes",), tuple(islice(cycle(SHORT + RARE), 600)))


def sample_values(field: Field) -> list[str]:
    """Return a value for each of `SENTENCES`. The last is missing."""
    if field.numeric:
        return [f"{field.mean + field.deviation * step:.6g}" for step in (-1, 0, 1)] + [""]
    return [*islice(cycle(field.values or [""]), len(SENTENCES) - 1), ""]


def sample_request(tagger: Tagger) -> Columns:
    request = sentence_inputs(SENTENCES, tagger.recipe.pos != "none")
    for field in tagger.fields:
        values = sample_values(field)
        request[column_name(field.name)] = (
            field.encode(values).tolist() if field.numeric else list(map(replace_surrogates, values))
        )
    return request


@contextmanager
def standalone() -> Iterator[Ask]:
    """Start a new process, which imports TensorFlow meanwhile. It can be asked once."""

    def ask(folder: Path, request: Columns, text_ops: bool) -> Columns:
        output, log = process.communicate(json.dumps([str(folder), request, text_ops]))
        if process.returncode:
            cause = log.strip().rpartition("\n")[2][:500]
            raise TfmetaError(
                "The export does not run by itself, so it was not published "
                f"(exit {process.returncode}): {cause}"
            )
        return json.loads(output)

    program = [sys.executable, "-P", str(Path(__file__).with_name("standalone.py"))]
    with Popen(program, stdin=PIPE, stdout=PIPE, stderr=PIPE, encoding="utf-8", errors="replace") as process:
        try:
            yield ask
        finally:
            process.kill()


def check_export(tagger: Tagger, folder: Path, text_ops: bool, ask: Ask) -> float:
    """Return the largest difference from the tagger's probabilities."""
    reply = ask(folder, sample_request(tagger), text_ops)
    found = np.concatenate(
        [row[:count] for row, count in zip(reply[PROBABILITY], reply[LENGTH], strict=True)]
    )
    values = {column_name(field.name): sample_values(field) for field in tagger.fields}
    texts = (
        Text(str(index), (Sentence("1", words, (0,) * len(words)),)) for index, words in enumerate(SENTENCES)
    )
    expected = np.concatenate(
        [
            tagger.probabilities(Corpus("", (text,)), {name: own[index] for name, own in values.items()})
            for index, text in enumerate(texts)
        ]
    )
    difference = float(np.abs(found - expected).max())
    if not difference <= TOLERANCE:
        raise TfmetaError(
            f"The export is not published: its probabilities differ from the model's by {difference:.2g}."
        )
    return difference
