import pytest

from tfmeta.analysis.topics import find_topic
from tfmeta.errors import TfmetaError

TEXT = "The Economy grew .\nEconomic taxes rose\nInterest rates fell\nWe lost interest\nrates of Britain 's"


@pytest.mark.parametrize(
    ("term", "sentences"),
    [("ECONOM*", [0, 1]), ("tax", [1]), ("grow", [0]), ("interest rate", [2]), ("Britain’s", [4])],
)
def test_a_term_matches_forms_lemmas_and_phrases_within_a_sentence(make_corpus, term, sentences):
    topic = find_topic(make_corpus([TEXT]), [term, "whale"])
    assert topic.sentences.nonzero()[0].tolist() == sentences and topic.unmatched == ["whale"]


def test_a_topic_without_a_match_is_refused(make_corpus):
    with pytest.raises(TfmetaError, match=r'mentions "econmy"\. Did you mean "economy"'):
        find_topic(make_corpus([TEXT]), ["econmy"])
