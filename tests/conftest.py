import subprocess
import sys
from pathlib import Path

import loky
import numpy as np
import pytest

from tests.tiny_encoders import write_encoder
from tfmeta.corpus import labelled_subset, read_corpus

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"
# Processes that are handed the slow folders first finish at about the same time.
SLOW_FIRST = (
    *("studies", "serving", "test_gpu_ops.py", "tagger", "test_docs.py", "test_docstrings.py"),
    *("training", "network", "features", "cli"),
)
SHARING_FIXTURES = ("studies",)
MAX_PROCESSES = 4  # each holds TensorFlow and starts workers of its own


def pytest_xdist_auto_num_workers(config):
    """The whole suite uses several cores. Tests that are named run in this process, as `-s` needs."""
    named = config.args_source is pytest.Config.ArgsSource.ARGS
    return 0 if named else min(loky.cpu_count(), MAX_PROCESSES)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep each file in one process, and a whole folder if its files share costly fixtures."""

    def folder(item):
        return item.path.relative_to(Path(__file__).parent).parts[0]

    items.sort(key=lambda item: (*SLOW_FIRST, folder(item)).index(folder(item)))
    for item in items:
        file = "" if folder(item) in SHARING_FIXTURES else item.path.stem
        item.add_marker(pytest.mark.xdist_group(f"{folder(item)}-{file}"))


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TFMETA_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def real_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the real corpora are not beside the checkout")
    return SHARED_DATA


@pytest.fixture(scope="session")
def cli():
    """Run `tfmeta` in a new process, as a user does."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "tfmeta", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=600, **options)

    return run


@pytest.fixture(scope="session")
def demo():
    return labelled_subset(read_corpus())


@pytest.fixture(scope="session")
def small_table(tmp_path_factory, demo):
    """Random 12-d vectors for the demo's words, in GloVe's format."""
    rng = np.random.default_rng(0)
    words = sorted({word.lower() for word in demo.words} | {"lighthouse"})
    path = tmp_path_factory.mktemp("table") / "small.txt"
    path.write_text("".join(f"{word} {' '.join(map(str, rng.normal(size=12).round(3)))}\n" for word in words))
    return path


@pytest.fixture(scope="session")
def hub_module(tmp_path_factory):
    """A small TF-Hub module with ELMo's signature. A word's output depends on its sentence alone."""
    import tensorflow as tf

    module = tf.Module()
    module.table = tf.Variable(np.random.default_rng(0).normal(size=(97, 16)), dtype=tf.float32)

    @tf.function(input_signature=[tf.TensorSpec([None, None], tf.string), tf.TensorSpec([None], tf.int32)])
    def embed(tokens, sequence_len):
        own = tf.gather(module.table, tf.strings.to_hash_bucket_fast(tokens, 97))
        own *= tf.sequence_mask(sequence_len, tf.shape(tokens)[1], tf.float32)[..., None]
        mean = tf.reduce_sum(own, 1, keepdims=True) / tf.cast(sequence_len, tf.float32)[:, None, None]
        return {"elmo": own + mean, "word_emb": own}

    path = tmp_path_factory.mktemp("hub") / "elmo"
    tf.saved_model.save(module, path, signatures={"tokens": embed})
    return path


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory, demo):
    return write_encoder(tmp_path_factory.mktemp("bert"), "bert", demo)


@pytest.fixture(scope="session")
def tiny_roberta(tmp_path_factory, demo):
    return write_encoder(tmp_path_factory.mktemp("roberta"), "roberta", demo)


@pytest.fixture(scope="session")
def tiny_xlm_roberta(tmp_path_factory, demo):
    return write_encoder(tmp_path_factory.mktemp("xlm-roberta"), "xlm-roberta", demo)
