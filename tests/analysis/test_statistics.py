import numpy as np
import pytest

from tfmeta.analysis.statistics import CorpusStatistics
from tfmeta.reports.statistics import print_statistics


@pytest.mark.parametrize(("words", "count"), [("content", 2), ("all", 3)])
def test_predictions_replace_the_marks_and_are_called_predicted(make_corpus, capsys, words, count):
    corpus = make_corpus(["M_prices grew in spring", "", "bright ideas"], kind="aab")
    statistics = CorpusStatistics(corpus, words, predicted=np.array([0, 1, 1, 0, 1, 0], bool)).describe(
        ["kind"]
    )
    assert (statistics["source"], statistics["words"], statistics["metaphors"]) == ("predicted", words, count)
    # A text without words has no rate.
    assert statistics["groups"]["kind"]["a"]["rate_per_text"] == {"mean": 25 * (count - 1), "sd": None}
    print_statistics(statistics)
    assert capsys.readouterr().out.startswith(f"Predicted metaphors among {words} words")


def test_words_are_looked_up_in_their_own_prompt_only(make_corpus):
    prompts = ["Is a bright future near?", "Should school start later?"]
    statistics = CorpusStatistics(
        make_corpus(["M_Bright lamps", "M_bright pupils"], prompt=prompts)
    ).describe(["prompt"])
    summaries = [*statistics["groups"]["prompt"].values(), statistics]
    assert [summary["frequent"][0]["in_prompt"] for summary in summaries] == [True, False, None]
