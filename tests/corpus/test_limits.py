"""Each limit refuses its input in a process whose memory and processor time are capped."""

import os
import subprocess
import sys
import zipfile

import pytest

from tfmeta import limits
from tfmeta.corpus import read_corpus

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
from tfmeta.corpus import Corpus, Text, read_corpus
from tfmeta.corpus.metadata import require_fields
from tfmeta.corpus.sources import read_texts
from tfmeta.errors import TfmetaError
for call in sys.argv[1:]:
    try:
        eval(call)
    except TfmetaError as error:
        print(error)
"""


def refusals(*calls):
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    return subprocess.check_output(
        [sys.executable, "-c", CAPPED, *calls], text=True, env=environment
    ).splitlines()


def assert_refused(paths, limit):
    calls = ("read_corpus({!r})", "[list(sentences) for _, sentences in read_texts([{!r}])]")
    messages = refusals(*(call.format(str(path)) for path in paths for call in calls))
    assert [limit in message for message in messages] == [True] * 2 * len(paths), messages


def test_file_size(write, tmp_path):
    sparse = write("large.csv", "")
    os.truncate(sparse, 8 * 2**30)
    packed = tmp_path / "large.docx"
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("word/document.xml", "<a/>")
        archive.infolist()[0].file_size = 2**30  # as its index declares it
    assert_refused([sparse, packed], "limit on file size")


def test_sentence_length(write):
    paths = [
        write("prose.txt", "and " * 5_000_000),
        write("marked.txt", "M_and " * 500_000),
        write("bio.tsv", "and\tO\n" * (limits.MAX_SENTENCE_WORDS + 1)),
        write("long.csv", "txt_id,sentence_id,sentence_txt\na,1," + "and " * (limits.MAX_SENTENCE_WORDS + 1)),
        write("longer.csv", "txt_id,sentence_id,sentence_txt\na,1," + "and " * 1_000_000),
    ]
    assert_refused(paths, "limit on sentence length")


def test_word_length(write):
    word = "a" * (limits.MAX_WORD_CHARACTERS + 1)
    paths = [write("prose.txt", "a" * 20_000_000), write("bio.tsv", f"and\tO\n{word}\tO\n")]
    assert_refused(paths, "limit on word length")


def test_metadata_values():
    texts = f"[Text(str(n), (), dict(l1=str(n))) for n in range({limits.MAX_FIELD_VALUES + 1})]"
    [message] = refusals(f"require_fields([Corpus('many', {texts})], ['l1'])")
    assert "limit on metadata values" in message


def test_input_at_the_limits_is_read(write):
    words = ["a" * limits.MAX_WORD_CHARACTERS, *["and"] * (limits.MAX_SENTENCE_WORDS - 1)]
    assert read_corpus(write("a.txt", " ".join(words))).words == words
