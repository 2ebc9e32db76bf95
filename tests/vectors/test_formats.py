import gzip
import io
import random
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from gensim.test.utils import datapath

from tfmeta.errors import TfmetaError
from tfmeta.vectors import open_table, quantised

TEXT = "1990 0.5 -1.25 3\nélan 1e-2 2 0\n. . . 4 5.5 6\nroute 66 7 8 9\n".encode()
WORDS = [word.encode() for word in ("1990", "élan", ". . .", "route 66")]
MATRIX = np.array([[0.5, -1.25, 3], [0.01, 2, 0], [4, 5.5, 6], [7, 8, 9]], np.float32)
PLAIN_WORDS = [word.encode() for word in ("wick", "élan", "moth", "tallow")]
FASTTEXT = Path(datapath("toy-model.bin")).read_bytes()


def word2vec(words=PLAIN_WORDS, matrix=MATRIX, end=b""):
    return b"4 3\n" + b"".join(
        word + b" " + row.tobytes() + end for word, row in zip(words, matrix, strict=True)
    )


def zipped(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return stream.getvalue()


@pytest.fixture
def opened(tmp_path):
    def save_and_open(content):
        (tmp_path / "table").write_bytes(content)
        return open_table(tmp_path / "table")

    return save_and_open


SAME_TEXT = {
    "plain": TEXT,
    "bom": b"\xef\xbb\xbf" + TEXT,
    "header": b"4 3\n" + TEXT,
    "bom, header and crlf": b"\xef\xbb\xbf" + (b"4 3\n" + TEXT).replace(b"\n", b"\r\n"),
    "doubled cr": TEXT.replace(b"\n", b"\r\r\n"),
    "trailing spaces": TEXT.replace(b"\n", b" \n"),
    "indented": b"  " + TEXT.replace(b"\n", b"\n  "),
    "blank lines": b"\n4 3\n\n" + TEXT.replace(b"\n", b"\n\n"),
    "no last newline": TEXT.rstrip(),
    "tabs and runs of spaces": TEXT.replace(b" 0.5 ", b"\t0.5\t").replace(b" 2 ", b"   2  "),
    "gzip": gzip.compress(TEXT),
    "zip": zipped({"v/": b"", "v/table.txt": TEXT, "v/README.md": b"Notes", "__MACOSX/v/._table.txt": b"\0"}),
}


@pytest.mark.parametrize("form", SAME_TEXT)
def test_text_as_people_save_it(opened, form):
    table = opened(SAME_TEXT[form])
    assert table.words(0, 9) == WORDS
    np.testing.assert_array_equal(table.matrix(), MATRIX)


def test_a_word_that_is_white_space_or_broken_does_not_spoil_the_table(opened):
    table = opened(TEXT + b"  1 2 3\ncaf\xc3 4 5 6\n")
    assert table.matrix()[4:].tolist() == [[1, 2, 3], [4, 5, 6]]


@pytest.mark.parametrize("content", [word2vec(), word2vec(end=b"\n"), gzip.compress(word2vec())], ids=len)
def test_word2vec_binary(opened, content):
    table = opened(content)
    assert (table.words(0, 9), table.subwords) == (PLAIN_WORDS, None)
    np.testing.assert_array_equal(table.read_rows([3, 0, 3]), MATRIX[[3, 0, 3]])


def test_a_file_longer_than_the_read_buffer(opened):
    matrix = np.random.default_rng(0).random((9000, 300), np.float32)
    table = opened(b"9000 300\n" + b"".join(b"w%d " % n + row.tobytes() for n, row in enumerate(matrix)))
    assert table.words(8999, 9000) == [b"w8999"]
    np.testing.assert_array_equal(table.matrix(), matrix)


def test_fasttexts_zip_gives_the_table_with_subwords(opened):
    assert opened(zipped({"wiki.en.vec": TEXT, "wiki.en.bin": FASTTEXT})).subwords == (100, 3, 6, 22)


def test_a_classifiers_labels_are_not_words():
    table = open_table(datapath("pang_lee_polarity_fasttext.bin"))
    assert table.subwords is None
    assert not any(word.startswith(b"__label__") for word in table.words(0, table.word_count))
    first = Path(datapath("pang_lee_polarity_fasttext.vec")).read_bytes().split(b"\n")[1].split()
    np.testing.assert_allclose(table.read_rows([0])[0], np.array(first[1:], float), atol=1e-4)


REFUSED = {
    "empty": (b"", "not a table of word vectors"),
    "prose": (b"The moth found the lamp.\nIt stayed.\n", "not a table of word vectors"),
    "labelled tokens": (b"moth\t0\nfound\t1\n", "not a table of word vectors"),
    "csv": (TEXT.replace(b" ", b","), "separated by spaces"),
    "noise": (random.Random(0).randbytes(5000), "not a table of word vectors"),
    "bare numbers": (b"0.5\t1.5\t2.5\n-0.5\t1.0\t2.0\n", "numbers but no words"),
    "no words": (b"0 3\n", "holds no words"),
    "too wide": (b"1 100001\n", "100,001 dimensions"),
    "utf-16": (TEXT.decode().encode("utf-16"), "UTF-16"),
    "cp1252": (TEXT.decode().encode("cp1252"), "not in UTF-8: see the word on line 2"),
    "cr": (TEXT.replace(b"\n", b"\r"), "CR alone"),
    "rows missing": (b"5 3\n" + TEXT, "truncated: it ends after 4 of the 5"),
    "rows to spare": (b"3 3\n" + TEXT, "has 4 words, but its header promises 3"),
    "cut line": (TEXT + b"wick 1 2", "truncated: line 5 has 2 numbers"),
    "short line": (b"wick 1 2\n" + TEXT, "damaged: line 1 has 2 numbers"),
    "short indented line": (TEXT + b" wick 1 2\n", "damaged: line 5 has 2 numbers"),
    "long line": (TEXT + b"wick 0.5 1 2 3\n", "ambiguous: line 5"),
    "decimal commas": (b"4 3\n" + TEXT.replace(b"0.5", b"0,5"), "'1990' is not 3 finite numbers"),
    "nan": (TEXT.replace(b"1e-2", b"nan"), "'élan' is not 3 finite numbers"),
    "overflow": (TEXT.replace(b"1e-2", b"1e99"), "'élan' is not 3 finite numbers"),
    "binary nan": (word2vec(matrix=np.where(MATRIX == 5.5, np.nan, MATRIX)), "'moth' is not 3 finite"),
    "binary cut": (word2vec()[:-1], "truncated: it ends after 3 of its 4"),
    "binary to spare": (word2vec() + b"wax " + bytes(12), "goes on after the 4 words"),
    "binary with spaces": (word2vec([b"wick", b"bees wax", b"moth", b"x"]), "past the word 'bees'"),
    "fasttext cut in its header": (FASTTEXT[:30], "truncated"),
    "fasttext cut in its words": (FASTTEXT[:150], "truncated"),
    "fasttext cut in its rows": (FASTTEXT[:2000], "truncated"),
    "fasttext cut at its end": (FASTTEXT[:-1], "truncated"),
    "fasttext from the future": (FASTTEXT[:4] + struct.pack("<i", 13) + FASTTEXT[8:], "newer than 12"),
    "fasttext quantised": (FASTTEXT[:84] + struct.pack("<q", 5) + FASTTEXT[92:], "quantised"),
    "gzip cut": (gzip.compress(TEXT)[:-9], "truncated or damaged"),
    "zip cut": (zipped({"a.txt": TEXT})[:-9], "truncated or damaged"),
    "zip of two": (zipped({"50d.txt": TEXT, "100d.txt": TEXT}), "'50d.txt', '100d.txt'"),
}


@pytest.mark.parametrize("fault", REFUSED)
def test_refusals_name_the_file_and_the_cause(opened, tmp_path, fault):
    content, cause = REFUSED[fault]
    with pytest.raises(TfmetaError) as refusal:
        opened(content)
    assert str(refusal.value).startswith(f"{tmp_path / 'table'} ")
    assert cause in str(refusal.value)


def test_a_bad_row_that_opening_missed_is_refused_when_read(opened):
    table = opened(b"".join(b"w%d 1 %s\n" % (n, b"inf" if n == 1 else b"2") for n in range(2000)))
    with pytest.raises(TfmetaError, match="'w1' is not 2 finite numbers"):
        table.read_rows([0, 1])


def test_missing_file_and_folder(tmp_path):
    with pytest.raises(TfmetaError, match=r'(?s)does not exist.*Did you mean "glove"'):
        open_table("glov")
    with pytest.raises(TfmetaError, match="is not a file"):
        open_table(tmp_path)


@pytest.mark.parametrize("sound", [TEXT, word2vec(), FASTTEXT, SAME_TEXT["gzip"], SAME_TEXT["zip"]], ids=len)
def test_random_damage_gives_finite_vectors_or_tfmetas_error(opened, sound):
    draw = random.Random(0)
    refusals = 0
    for _ in range(100):
        content = bytearray(sound)
        place = draw.randrange(min(len(content), 600))
        content[place : place + draw.choice([0, 1, 1, 1, 4, 9999])] = draw.randbytes(
            draw.choice([0, 1, 1, 4])
        )
        try:
            assert np.isfinite(opened(content).matrix()).all()
        except TfmetaError:
            refusals += 1
    assert refusals


def test_opening_needs_no_tensorflow():
    code = "import sys, tfmeta.vectors as t; t.open_table(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code, datapath("toy-model.bin")]).split()
    assert b"numpy" in modules and b"tensorflow" not in modules


def test_the_bundled_table_is_small_and_knows_related_words():
    table = open_table("bundled")
    rows = {word.decode(): row for row, word in enumerate(table.words(0, table.word_count))}
    river, stream, tax = table.read_rows([rows[word] for word in ("river", "stream", "tax")])
    assert table.path.stat().st_size <= 10e6 and {"n't", ",", "colour"} <= rows.keys()
    assert np.corrcoef(river, stream)[0, 1] > np.corrcoef(river, tax)[0, 1] + 0.2


@pytest.mark.parametrize("size", [299, 300])
def test_four_bits_keep_a_vector_to_about_a_tenth(size):
    vectors = np.random.default_rng(0).normal(0, 3, (20, size))
    assert (quantised.unpack(quantised.pack(vectors), size) - vectors).std() < 0.12 * 3
