"""Compares reading, `inspect` and `tag` on a corpus and on ten copies of it. Needs Linux.

python benchmarks/scaling.py --data vua --model MODEL
"""

import argparse
import csv
import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tfmeta.corpus import read_corpus
from tfmeta.corpus.token_lists import token_id
from tfmeta.reports.console import print_table


def write_copies(corpus, copies, folder):
    """Write the corpus in the shared task's format, with its token lists, and as running text."""
    sentences = [
        (f"{text.id}-{n}", one) for n in range(copies) for text in corpus.texts for one in text.sentences
    ]
    tables = {"corpus.csv": [("txt_id", "sentence_id", "sentence_txt")]}
    for text, sentence in sentences:
        marked = (
            "M_" * (label == 1) + word for word, label in zip(sentence.words, sentence.labels, strict=True)
        )
        tables["corpus.csv"].append((text, sentence.id, " ".join(marked)))
        for track, places in sentence.tracks.items():
            rows = ((token_id(text, sentence.id, place), sentence.labels[place]) for place in places)
            tables.setdefault(f"{track}_tokens.csv", []).extend(rows)
    for name, rows in tables.items():
        with (folder / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)
    (folder / "prose.txt").write_text("\n\n".join(" ".join(one.words) for _, one in sentences), "utf-8")


def measure(*arguments):
    """Return a new Python process's CPU seconds and peak megabytes."""
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    process = os.posix_spawn(
        sys.executable, [sys.executable, *map(str, arguments)], os.environ, file_actions=quiet
    )
    _, status, usage = os.wait4(process, 0)
    assert status == 0, arguments
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", required=True)
    parser.add_argument("--model", required=True)
    options = parser.parse_args()
    corpus, results = read_corpus(options.data), {}
    tag = "-m", "tfmeta", "tag", "--model", options.model, "--format", "jsonl"
    for copies in (1, 10):
        with tempfile.TemporaryDirectory() as scratch:
            # A child's peak memory starts at its parent's, so a process of its own writes the files.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(write_copies, corpus, copies, Path(scratch)).result()
            table, prose = Path(scratch, "corpus.csv"), Path(scratch, "prose.txt")
            tasks = {
                "read_corpus": ("-c", "import sys, tfmeta; tfmeta.read_corpus(sys.argv[1])", table),
                "inspect": ("-m", "tfmeta", "inspect", table),
                "tag, running text": (*tag, prose),
                "tag, corpus": (*tag, table),
            }
            for name, arguments in tasks.items():
                results.setdefault(name, []).append(measure(*arguments))
    rows = [
        (
            name,
            f"{once[0]:.1f}",
            f"{ten[0]:.1f}",
            f"{ten[0] / once[0]:.1f}",
            f"{once[1]:.0f}",
            f"{ten[1]:.0f}",
        )
        for name, (once, ten) in results.items()
    ]
    print_table(("Task", "Seconds", "Ten copies", "Ratio", "Peak MB", "Ten copies"), rows)


if __name__ == "__main__":
    main()
