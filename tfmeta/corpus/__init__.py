"""Corpora: their formats, token lists and metadata, and the splitting of running text."""

from tfmeta.corpus.learning import labelled_subset
from tfmeta.corpus.model import UNLABELLED, Corpus, Sentence, Text
from tfmeta.corpus.reading import as_corpus, read_corpus

__all__ = ["UNLABELLED", "Corpus", "Sentence", "Text", "as_corpus", "labelled_subset", "read_corpus"]
