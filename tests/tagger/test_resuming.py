import logging
from dataclasses import replace

import numpy as np
import pytest

import tfmeta
from tfmeta.storage import cache_folder
from tfmeta.training import checkpoints


def interrupt_at(member, epoch):
    def on_epoch(record):
        if (record["member"], record["epoch"]) == (member, epoch):
            raise KeyboardInterrupt

    return on_epoch


def test_an_interrupted_training_goes_on_to_the_same_model(demo, tiny_roberta, monkeypatch, caplog):
    corpus = replace(demo, texts=demo.texts[:20])
    recipe = {"preset": "accurate", "pretrained": tiny_roberta, "ensemble": 2, "epochs": 4, "averaging": 0.5}
    recipe |= {"metadata": "l1", "fewest_batches": 1, "batch_size": 64}
    whole = tfmeta.train(corpus, **recipe)

    monkeypatch.setattr(checkpoints, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    with pytest.raises(KeyboardInterrupt):
        tfmeta.train(corpus, on_epoch=interrupt_at(1, 2), **recipe)
    with caplog.at_level(logging.INFO, "tfmeta"):
        resumed = tfmeta.train(corpus, **recipe)

    assert "checkpoint of epoch 4" in caplog.text and "checkpoint of epoch 2" in caplog.text
    assert resumed.card["history"] == whole.card["history"] and resumed.threshold == whole.threshold
    np.testing.assert_equal(resumed.state.weights, whole.state.weights)
    assert list(cache_folder("checkpoints").iterdir()) == []


def test_other_labels_do_not_take_up_a_checkpoint(demo, monkeypatch, tmp_path):
    def stop(corpus):
        with pytest.raises(KeyboardInterrupt):
            tfmeta.train(
                corpus, on_epoch=interrupt_at(0, 1), lstm_units=2, characters=False, embedding_size=2
            )

    monkeypatch.setenv("TFMETA_CACHE", str(tmp_path))
    monkeypatch.setattr(checkpoints, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    text = demo.texts[0]
    first = replace(text.sentences[0], labels=tuple(1 - label for label in text.sentences[0].labels))
    stop(replace(demo, texts=(text,)))
    stop(replace(demo, texts=(replace(text, sentences=(first, *text.sentences[1:])),)))
    assert len(list(cache_folder("checkpoints").iterdir())) == 2
