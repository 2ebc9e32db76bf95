"""Corpora whose sentences are as they were written, with the punctuation still on the words."""

import re
from bisect import bisect_right
from dataclasses import replace
from itertools import accumulate, groupby

from tfmeta.corpus.model import UNLABELLED, Corpus, Sentence

PUNCTUATION_APART = re.compile(r"\s[.,!?](?!\S)")
PUNCTUATION_ATTACHED = re.compile(r"\w[,!?](?!\S)|[a-z]{4}\.(?!\S)|\w\.[ \t]*(?![^\r\n])")
CLITIC = re.compile(r"n?['’´`]\w{1,2}", re.IGNORECASE)
SAMPLE_SENTENCES = 1000


def evidence_of_tokens(text: str) -> int:
    """Below zero, most of the text's punctuation is attached to words."""
    return len(PUNCTUATION_APART.findall(text)) - len(PUNCTUATION_ATTACHED.findall(text))


def tokenised(corpus: Corpus) -> Corpus:
    """Split a corpus's words as running text is split, unless it is tokenised already."""
    sample = corpus.sentences[:: len(corpus.sentences) // SAMPLE_SENTENCES + 1]
    if evidence_of_tokens("\n".join(" ".join(sentence.words) for sentence in sample)) >= 0:
        return corpus
    texts = (
        replace(
            text, sentences=tuple(part for sentence in text.sentences for part in split_sentence(sentence))
        )
        for text in corpus.texts
    )
    return replace(corpus, texts=tuple(texts))


def split_sentence(sentence: Sentence) -> list[Sentence]:
    """Return the sentences in a row of a corpus. A row with one judged target stays one sentence."""
    from tfmeta.corpus.running_text import split_text

    parts = [(part.words, part.spans or ()) for part in split_text(" ".join(sentence.words))]
    words = [word for own, _ in parts for word in own]
    spans = [span for _, own in parts for span in own]
    if not words:
        return [sentence]
    starts = list(accumulate((len(word) + 1 for word in sentence.words), initial=0))
    sources = [bisect_right(starts, start) - 1 for start, _ in spans]
    has_targets = len(set(sentence.labels)) > 1 and UNLABELLED in sentence.labels
    labels = [UNLABELLED if UNLABELLED in sentence.labels else 0] * len(words)
    for source, members in groupby(range(len(words)), sources.__getitem__):
        if sentence.labels[source] != UNLABELLED:
            positions = list(members)
            # The label is for the word, not for its punctuation or its 's.
            stems = [at for at in positions if is_stem(words[at])]
            for position in stems or positions[:1]:
                labels[position] = sentence.labels[source]
    if has_targets or sentence.tracks:
        labelled = tuple(position for position, label in enumerate(labels) if label != UNLABELLED)
        tracks = dict.fromkeys(sentence.tracks, labelled)
        return [Sentence(sentence.id, tuple(words), tuple(labels), tracks, tuple(spans))]
    ends = accumulate(len(own) for own, _ in parts)
    return [
        Sentence(
            f"{sentence.id}#{n}" if n > 1 else sentence.id, own, tuple(labels[end - len(own) : end]), {}, at
        )
        for n, ((own, at), end) in enumerate(zip(parts, ends, strict=True), 1)
    ]


def is_stem(word: str) -> bool:
    return any(map(str.isalnum, word)) and not CLITIC.fullmatch(word)
