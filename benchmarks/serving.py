"""Compares an export with `tag` in one process: the wait for one sentence, and words a second in batches.

python benchmarks/serving.py [--model MODEL] [--data CORPUS|TEXT]

The export runs in a session, as in TF Serving, with no HTTP. Both sides start from tokenised sentences,
and the export's time includes building its requests. Metadata is sent as missing.
"""

import argparse
import statistics
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import numpy as np

import tfmeta
from tfmeta.corpus import Text
from tfmeta.corpus.reading import DEMO
from tfmeta.corpus.sources import read_texts
from tfmeta.reports.console import print_table
from tfmeta.runtime import start_tensorflow
from tfmeta.serving.signature import SIGNATURE, sentence_inputs
from tfmeta.texts.tables import column_name

MAX_SENTENCES = 2048


def export_runner(tagger, folder):
    import tensorflow as tf

    from tfmeta.serving.saving import save_version

    save_version(tagger, folder)
    session = tf.compat.v1.Session(graph=tf.Graph())
    with session.graph.as_default():
        signature = tf.compat.v1.saved_model.load(session, ["serve"], str(folder)).signature_def[SIGNATURE]
    outputs = [tensor.name for tensor in signature.outputs.values()]
    missing = {column_name(field.name): np.nan if field.numeric else "" for field in tagger.fields}

    def run(sentences):
        columns = sentence_inputs([one.words for one in sentences], tagger.recipe.pos != "none")
        columns |= {name: [value] * len(sentences) for name, value in missing.items()}
        return session.run(outputs, {signature.inputs[name].name: column for name, column in columns.items()})

    return run


def tag_runner(tagger):
    missing = {field.name: "" for field in tagger.fields}
    return lambda sentences: list(
        tagger.tag_texts([(Text("", ()), sentences)], words="all", metadata=missing)
    )


def measure(runners, batches, seconds):
    """Return each runner's median seconds a call and its words a second. They take turns on each batch."""
    times, words, end = [[] for _ in runners], 0, time.perf_counter() + seconds
    for batch in cycle(batches):
        for run, own in zip(runners, times, strict=True):
            start = time.perf_counter()
            run(batch)
            own.append(time.perf_counter() - start)
        words += sum(len(one.words) for one in batch)
        if time.perf_counter() > end:
            break
    return [(statistics.median(own), words / sum(own)) for own in times]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", help="default: the bundled model")
    parser.add_argument("--data", default=DEMO, help="default: the demo corpus")
    parser.add_argument("--seconds", type=float, default=6, help="for each size of batch")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 32, 512], help="sentences a request")
    options = parser.parse_args()
    tagger = tfmeta.load(options.model)
    everything = (one for _, sentences in read_texts([options.data], tracks=False) for one in sentences)
    sentences = list(islice(everything, MAX_SENTENCES))
    start_tensorflow()
    with tempfile.TemporaryDirectory() as scratch:
        runners = export_runner(tagger, Path(scratch)), tag_runner(tagger)
    for run in runners:
        run(sentences[:32])
    rows = []
    for size in options.sizes:
        batches = [sentences[start : start + size] for start in range(0, len(sentences), size)]
        (export_wait, export_speed), (tag_wait, tag_speed) = measure(runners, batches, options.seconds)
        waits = (f"{1000 * wait:,.1f}" for wait in (export_wait, tag_wait))
        rows.append(
            (size, *waits, f"{export_speed:,.0f}", f"{tag_speed:,.0f}", f"{export_speed / tag_speed:.0%}")
        )
    print_table(
        ("Sentences", "Export, ms", "tag, ms", "Export, words/s", "tag, words/s", "Export / tag"), rows
    )


if __name__ == "__main__":
    main()
