import shutil
from dataclasses import replace

import pytest

import tfmeta


@pytest.fixture(scope="session")
def saved_model(tmp_path_factory, demo, small_table):
    """Trained on the demo's first 40 essays."""
    folder = tmp_path_factory.mktemp("saved") / "model"
    corpus = replace(demo, texts=demo.texts[:40])
    tfmeta.train(corpus, out=folder, vectors=[small_table], metadata="l1", lstm_units=16, epochs=4)
    return folder


@pytest.fixture
def model(saved_model, tmp_path):
    return shutil.copytree(saved_model, tmp_path / "model")
