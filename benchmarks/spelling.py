"""Does a model take learners' spelling errors for metaphors?

    python benchmarks/spelling.py toefl-spell.tsv en_eslspok-ud-dev.conllu [--model MODEL]

TOEFL-Spell lists real errors without their sentences. So each is tagged alone, and also in a learner's
sentence, from UD English ESLSpok, that holds the right word. The same is then done with the right word.
"""

import argparse
import csv
import random
from collections import defaultdict
from pathlib import Path

import tfmeta
from tfmeta.corpus import UNLABELLED, Corpus, Sentence, Text


def errors(path):
    with path.open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        pairs = [(row["Misspelling"], row["Correction"]) for row in rows]
    return [pair for pair in pairs if all(word.isalpha() for word in pair)]


def places(path):
    """For each word, the words before and after it in each sentence that holds it."""
    found = defaultdict(list)
    for block in path.read_text("utf-8").split("\n\n"):
        words = tuple(line.split("\t")[1] for line in block.splitlines() if line.split("\t")[0].isdigit())
        for index, word in enumerate(words):
            found[word].append((words[:index], words[index + 1 :]))
    return found


def marked_share(tagger, words, contexts):
    rows = [(*before, word, *after) for word, (before, after) in zip(words, contexts, strict=True)]
    corpus = Corpus("", (Text("", tuple(Sentence("", row, (UNLABELLED,) * len(row)) for row in rows)),))
    targets = corpus.starts + [len(before) for before, _ in contexts]
    return float((tagger.probabilities(corpus)[targets] >= tagger.threshold).mean())


def shares(tagger, errors_path, sentences_path):
    """For each setting: the number of errors, and the shares marked of them and of their corrections."""
    pairs, known, rng = errors(errors_path), places(sentences_path), random.Random(0)
    placed = [pair for pair in pairs if pair[1] in known]
    settings = {
        "alone": (pairs, [((), ())] * len(pairs)),
        "in a sentence": (placed, [rng.choice(known[right]) for _, right in placed]),
    }
    return {
        name: (len(own), *(marked_share(tagger, words, contexts) for words in zip(*own, strict=True)))
        for name, (own, contexts) in settings.items()
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("errors", type=Path)
    parser.add_argument("sentences", type=Path)
    parser.add_argument("--model")
    options = parser.parse_args()
    found = shares(tfmeta.load(options.model), options.errors, options.sentences)
    for name, (count, wrong, right) in found.items():
        print(f"{name}: {count:,} errors, {wrong:.1%} marked; corrected, {right:.1%}")
