import json

import numpy as np

from tfmeta.reports.scores import print_evaluation
from tfmeta.scoring.evaluation import evaluate_predictions
from tfmeta.scoring.metrics import Score


def test_breakdowns_divide_the_tracks_tokens(make_corpus, capsys):
    texts = ["M_bright ideas", "ideas M_grew", "M_bright houses", "houses"]
    corpus = make_corpus(texts, prompt=["P10", "P2", "p10", ""])
    evaluation = evaluate_predictions(corpus, np.array([1, 1, 0, 0, 1, 0, 0], bool))
    assert evaluation.tracks == {"all_tokens": Score(2, 1, 1, 7)}
    assert evaluation.by_pos == {
        "adjective": Score(2, 0, 0, 2),
        "noun": Score(0, 1, 0, 4),
        "verb": Score(0, 0, 1, 1),
    }
    assert list(evaluation.by_field["prompt"].items()) == [
        ("P2", Score(0, 0, 1, 2)),
        ("P10", Score(2, 1, 0, 4)),
        ("", Score(0, 0, 0, 1)),
    ]
    print_evaluation(evaluation, as_json=True)
    assert json.loads(capsys.readouterr().out)["by_field"]["prompt"]["P10"]["f1"] == 0.8
    print_evaluation(evaluation, as_json=False)
    assert "P10 66.7 100.0 80.0 4 2 (missing)" in " ".join(capsys.readouterr().out.split())
