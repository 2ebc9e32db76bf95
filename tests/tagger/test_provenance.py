from dataclasses import replace

from tfmeta.corpus import Corpus, Sentence, Text
from tfmeta.tagger.provenance import find_overlap, fingerprints, overlap_warning


def corpus_of(*texts):
    def sentences(lines):
        return tuple(Sentence("1", tuple(line.split()), (0,) * len(line.split())) for line in lines)

    return Corpus("essays", tuple(Text(str(index), sentences(lines)) for index, lines in enumerate(texts)))


def test_sentences_that_are_spread_over_all_texts_are_counted(demo):
    seen = [sentence for text in demo.texts for sentence in text.sentences[:1]]
    assert "54 of the 435 sentences of demo, in 54 of the 54 texts" in overlap_warning(
        fingerprints(seen), demo
    )
    assert overlap_warning(fingerprints(seen[:1]), replace(demo, texts=demo.texts[1:])) is None


def test_a_short_sentence_counts_only_where_it_is_the_whole_text():
    seen = fingerprints(corpus_of(["Yes .", "He ate it ."]).sentences)
    sentences, texts = find_overlap(
        seen, corpus_of(["yes", "That is quite another matter altogether"], ["He ate it"])
    )
    assert (sentences.tolist(), texts.tolist()) == ([False, False, True], [False, True])
