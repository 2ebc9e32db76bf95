"""Fit the novelty of metaphors to their words' frequency, on VUA's training texts alone.

It prints the two constants of tfmeta/analysis/annotations.py. The scores are Do Dinh et al.'s (2018).
"""

import argparse
import csv
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

from tfmeta import read_corpus
from tfmeta.analysis.annotations import annotate, rarity


def sentence_ids(path: Path) -> dict[str, list[str]]:
    """The scores count empty sentences too, which a `Corpus` leaves out."""
    ids = defaultdict(list)
    with path.open(encoding="utf-8", newline="") as stream:
        for row in csv.DictReader(stream):
            ids[row["txt_id"]].append(row["sentence_id"])
    return ids


def scored_metaphors(path: Path, scores: list[list[str]], text_ids: list[str]) -> np.ndarray:
    """Return the rarity and the score of each scored word that the corpus marks too."""
    ids, pairs = sentence_ids(path), []
    sentences = {(text.id, each.id): each for text in read_corpus(path).texts for each in text.sentences}
    for *place, score in scores:
        text, number, position = text_ids[int(place[0])], int(place[1]), int(place[2])
        sentence = sentences.get((text, ids[text][number])) if number < len(ids[text]) else None
        if sentence and sentence.labels[position : position + 1] == (1,):
            lemma = annotate(sentence.words)[position].lemma
            pairs.append((rarity(sentence.words[position].lower(), lemma), float(score)))
    return np.array(pairs).T


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path, help="vuamc_corpus_train.csv")
    parser.add_argument("test", type=Path, help="vuamc_corpus_test.csv, which is only scored")
    parser.add_argument("scores", type=Path, help="vuamc_novelty.csv")
    given = parser.parse_args()
    scores = list(csv.reader(given.scores.read_text().splitlines()))[1:]
    text_ids = sorted({*sentence_ids(given.train), *sentence_ids(given.test)})
    parts = {name: scored_metaphors(getattr(given, name), scores, text_ids) for name in ("train", "test")}
    fit = np.polynomial.Polynomial.fit(*parts["train"], deg=1).convert()
    print(f"NOVELTY_INTERCEPT, NOVELTY_SLOPE = {fit.coef[0]:.3f}, {fit.coef[1]:.3f}")
    for name, (x, y) in parts.items():
        error = np.abs(fit(x) - y).mean()
        print(f"{name}: {len(x):,} metaphors, Spearman {spearmanr(fit(x), y)[0]:.3f}, mean error {error:.3f}")


if __name__ == "__main__":
    main()
