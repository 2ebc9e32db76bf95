import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from tfmeta.corpus import read_corpus
from tfmeta.errors import TfmetaError
from tfmeta.recipes import load_recipe
from tfmeta.studies.running import run_study
from tfmeta.studies.splitting import cv_folds, split_folds, with_baseline


def test_every_text_is_tested_once_and_every_token_scored(reference, essays):
    corpus, result = read_corpus(essays), reference.json
    tested = [text for fold in result["folds"] for text in fold["test_texts"]]
    assert sorted(tested) == sorted(text.id for text in corpus.texts)
    track = result["tracks"]["all_tokens"]
    assert (track["tokens"], track["positives"]) == (len(corpus.labels), corpus.labels.sum())
    f1s = [fold["tracks"]["all_tokens"]["f1"] for fold in result["folds"]]
    assert (track["f1_mean"], track["f1_sd"]) == pytest.approx((np.mean(f1s), np.std(f1s, ddof=1)))


def test_cv_folds_are_the_folds_of_cv(reference, essays):
    corpus = read_corpus(essays)
    folds = cv_folds(corpus, load_recipe(), 12)
    for fold, reported in enumerate(reference.json["folds"]):
        assert {corpus.texts[text].id for text in corpus.text_of_sentence[folds == fold]} == set(
            reported["test_texts"]
        )


def test_no_notice_is_repeated(reference):
    lines = reference.stderr.splitlines()
    assert len(lines) == len(set(lines))


def test_a_script_needs_no_guard_and_never_imports_tensorflow(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import json, sys, tfmeta\n"
        "result = tfmeta.cross_validate(folds=2, jobs=1, epochs=1, characters=False, metadata=['l1'])\n"
        "print(json.dumps([result.as_json(), 'tensorflow' in sys.modules]))\n"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, encoding="utf-8", timeout=600)
    assert done.returncode == 0, done.stderr
    result, imported = json.loads(done.stdout)
    assert list(result["tracks"]) == ["all_pos", "verbs"]
    assert "synthetic" in result["caveats"][0]
    assert not imported


def test_a_test_folds_labels_do_not_reach_its_predictions(essays, make_study, workers):
    corpus, study = (
        read_corpus(essays),
        make_study(base={"metadata": "group", "metaphor_weight": "log_ratio"}),
    )
    before = run_study(study, {"corpus": corpus}, workers)
    in_first_fold = set(corpus.text_of_sentence[before.folded["corpus"].fold_of_sentence == 0])

    def flipped(text):
        sentences = (replace(one, labels=tuple(1 - label for label in one.labels)) for one in text.sentences)
        return replace(text, sentences=tuple(sentences))

    texts = tuple(
        flipped(text) if index in in_first_fold else text for index, text in enumerate(corpus.texts)
    )
    after = run_study(study, {"corpus": replace(corpus, texts=texts)}, workers)
    (first, second, _), (first_after, second_after, _) = (
        [results.runs[key] for key in results.record.run_keys] for results in (before, after)
    )
    assert np.array_equal(first.probabilities, first_after.probabilities)
    assert first.threshold == first_after.threshold
    assert not np.array_equal(second.probabilities, second_after.probabilities)


def test_a_text_in_two_corpora_is_not_trained_on_while_it_is_tested(essays):
    whole = read_corpus(essays)
    copied = replace(whole.texts[0], id="copy")
    shouted = tuple(replace(one, words=tuple(map(str.upper, one.words))) for one in copied.sentences)
    first = replace(whole, texts=whole.texts[:2])
    second = replace(whole, texts=(whole.texts[2], replace(copied, sentences=shouted), whole.texts[3]))
    folded = {
        "first": with_baseline(first, first.text_of_sentence, 1),
        "second": with_baseline(second, second.text_of_sentence, 1),
    }
    [(train, test)] = split_folds(folded, 1)
    assert test.tolist() == [*range(12), *range(24, 36)]
    assert train["first"].tolist() == list(range(12, 24))
    assert train["second"].tolist() == list(range(48, 60))


def test_more_folds_than_texts_are_refused(essays, make_study, workers):
    with pytest.raises(TfmetaError, match="too few for 25 folds"):
        run_study(make_study(folds=25), {"corpus": read_corpus(essays)}, workers)
