from dataclasses import replace

import numpy as np
import pytest

import tfmeta
from tfmeta import TfmetaError
from tfmeta.reports.scores import print_training


def relabelled(corpus, labels):
    flat = iter(np.asarray(labels).tolist())

    def sentence(old):
        return replace(old, labels=tuple(next(flat) for _ in old.words), tracks={})

    return replace(
        corpus,
        texts=tuple(replace(text, sentences=tuple(map(sentence, text.sentences))) for text in corpus.texts),
    )


@pytest.fixture(scope="module")
def bundled():
    return tfmeta.load()


def test_labelling_only_the_mistakes_does_no_harm(bundled, demo, capsys):
    own, other = replace(demo, texts=demo.texts[:26]), replace(demo, texts=demo.texts[26:])
    is_wrong = (bundled.probabilities(own) >= bundled.threshold) != own.labels
    mistakes = relabelled(own, np.where(is_wrong & own.tracks["all_pos"], own.labels, -1))
    tuned = tfmeta.train(mistakes, from_model=bundled)
    before, after = (tagger.evaluate(other).tracks["all_pos"].f1 for tagger in (bundled, tuned))
    assert after > before - 0.01 and tuned.threshold == bundled.threshold

    (entry,) = tuned.card["data"]
    assert entry["before"]["all_tokens"]["tokens"] == entry["training"]["all_tokens"]["tokens"]
    assert tuned.evaluate(own).tracks["all_pos"].f1 > bundled.evaluate(own).tracks["all_pos"].f1
    print_training(tuned.card, tuned.threshold)
    assert "F1 before" in capsys.readouterr().out


def test_validation_on_mistakes_alone_leaves_the_threshold_near_where_it_was(model, demo):
    start, own = tfmeta.load(model), replace(demo, texts=demo.texts[40:])
    marked = start.probabilities(own) >= start.threshold
    mistakes = relabelled(own, np.where(marked != own.labels, own.labels, -1))
    tuned = tfmeta.train(mistakes, from_model=model, epochs=1, validation_share=0.6)
    assert tuned.card["history"][0]["validation_f1"]
    assert tuned.threshold == pytest.approx(start.threshold, abs=0.15)


def test_corrections_may_be_of_one_kind_but_a_new_model_needs_metaphors(model, demo):
    own = replace(demo, texts=demo.texts[50:51])
    false_alarms = relabelled(own, np.where(np.arange(len(own.labels)) % 9, -1, 0))
    (entry,) = tfmeta.train(false_alarms, from_model=model, epochs=1).card["data"]
    assert entry["before"].keys() == entry["training"].keys() == {"all_tokens"}
    literal = relabelled(demo, np.zeros_like(demo.labels))
    for call in (tfmeta.train, tfmeta.cross_validate):
        for start in (None, model):
            with pytest.raises(TfmetaError, match="has no metaphor"):
                call(literal, from_model=start)


def test_what_keras_fit_learns_is_saved(model, tmp_path):
    tagger = tfmeta.load(model)
    text, metadata = "They see the point", {"l1": "ITA"}
    before = tagger.tag(text, metadata=metadata)[0].probabilities
    tagger.model.compile("adam", "binary_crossentropy", jit_compile=False)
    tagger.model.fit(tagger.model_inputs([text.split()], metadata), np.ones((1, 4)), epochs=3, verbose=0)
    tagger.save(tmp_path / "fitted")
    after, saved = (
        each.tag(text, metadata=metadata)[0].probabilities
        for each in (tagger, tfmeta.load(tmp_path / "fitted"))
    )
    assert saved == pytest.approx(after, abs=1e-6) and sum(after) > sum(before) + 0.01
