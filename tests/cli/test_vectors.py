import importlib.util
import resource

import numpy as np
import pytest
from gensim.models.fasttext import load_facebook_vectors

from tfmeta.vectors import open_table
from tfmeta.vectors.lookup import word_vectors

HAS_FASTTEXT = importlib.util.find_spec("fasttext") is not None
ENGINES = ["gensim", pytest.param("fasttext", marks=pytest.mark.skipif(not HAS_FASTTEXT, reason="an extra"))]
SMALL = ["--size", 8, "--buckets", 500, "--epochs", 2]
VOCABULARY = {"The", "moth", "courted", "a", "naïve", "flame", "."}
WORDS = [*VOCABULARY, "flames", "桜"]


@pytest.fixture
def essay(tmp_path):
    text = "The moth M_courted a M_naïve flame .\n" * 40 + "The candle .\n"
    (tmp_path / "essay.txt").write_text(text, encoding="utf-8")
    return tmp_path / "essay.txt"


@pytest.mark.parametrize("engine", ENGINES)
def test_every_reader_gives_the_same_vectors_and_no_marks(cli, essay, tmp_path, engine):
    out = tmp_path / "new folder" / "own.bin"
    result = cli("vectors", essay, "--out", out, "--engine", engine, *SMALL)
    assert result.stdout == f"{out}: 7 words from 283 tokens, trained with {engine}\n", result.stderr
    reference = load_facebook_vectors(str(out))
    assert set(reference.index_to_key) - {"</s>"} == VOCABULARY
    ours = word_vectors(open_table(out), WORDS)
    assert ours.shape == (len(WORDS), 8) and ours.any(axis=1).all()
    np.testing.assert_allclose(ours, reference[WORDS], atol=1e-6)
    if HAS_FASTTEXT:
        upstream = importlib.import_module("fasttext").load_model(str(out))
        np.testing.assert_allclose(ours, [upstream[word] for word in WORDS], atol=1e-6)


def test_a_seed_gives_the_same_table_from_a_file_or_a_pipe(cli, essay, tmp_path):
    options = ["--seed", 3, *SMALL]
    cli("vectors", essay, "--out", tmp_path / "a.bin", *options)
    cli("vectors", "-", "--out", tmp_path / "b.bin", *options, input=essay.read_text(encoding="utf-8"))
    assert (tmp_path / "a.bin").read_bytes() == (tmp_path / "b.bin").read_bytes()


def test_texts_in_different_folders_may_share_a_name(cli, essay, tmp_path):
    (tmp_path / "more").mkdir()
    (tmp_path / "more" / essay.name).write_text("Wax melts.")
    result = cli("vectors", essay, tmp_path / "more", "--out", tmp_path / "own.bin", *SMALL)
    assert "from 286 tokens" in result.stdout, result.stderr


def test_too_little_text(cli, essay, tmp_path):
    result = cli("vectors", essay, "--out", tmp_path / "own.bin", "--min-count", 99)
    assert result.returncode == 2 and "no word occurs 99 times in these 283 tokens" in result.stderr
    assert list(tmp_path.iterdir()) == [essay]


def test_a_text_is_never_overwritten(cli, essay):
    before = essay.read_bytes()
    result = cli("vectors", essay, "--out", essay)
    assert result.returncode == 2 and "must end in .bin" in result.stderr
    assert essay.read_bytes() == before


@pytest.mark.parametrize("engine", ENGINES)
def test_a_full_disk_keeps_the_old_table(cli, essay, tmp_path, engine):
    out = tmp_path / "own.bin"
    out.write_text("the old table")

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    result = cli(
        "vectors", essay, "--out", out, "--overwrite", "--engine", engine, *SMALL, preexec_fn=fill_disk
    )
    assert result.returncode == 2 and f"error: {out} " in result.stderr
    assert out.read_text() == "the old table"
    assert set(tmp_path.iterdir()) == {essay, out}
