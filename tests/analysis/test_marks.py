from tfmeta.analysis.marks import from_tagged
from tfmeta.corpus.tagged import TaggedSentence


def test_a_text_that_the_model_skips_leaves_the_corpus_and_is_named(make_corpus):
    corpus = make_corpus(["La esperanza murió", "Hope died"])
    tagged = TaggedSentence("t1", corpus.sentences[1], [0.1, 0.9], [False, True])
    marked = from_tagged(corpus, [tagged], "content")
    assert (marked.corpus.words, marked.predicted.tolist()) == (["Hope", "died"], [False, True])
    assert marked.corpus.caveats == ("The model skipped t0.",)
