import gzip
import os
import pickle
import resource
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tfmeta.errors import TfmetaError
from tfmeta.vectors import open_table, opening

ROWS = [[number, 0.5] for number in range(2000)]
TEXT = b"".join(b"w%d %d 0.5\n" % (number, number) for number in range(2000))


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TFMETA_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "tables"


@pytest.fixture
def plain(tmp_path):
    (tmp_path / "table.txt").write_bytes(TEXT)
    return tmp_path / "table.txt"


@pytest.fixture
def packed(tmp_path):
    (tmp_path / "table.txt.gz").write_bytes(gzip.compress(TEXT))
    return tmp_path / "table.txt.gz"


@contextmanager
def full_disk():
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_table_is_indexed_once(plain, packed, monkeypatch):
    first = [open_table(plain), open_table(packed)]
    monkeypatch.setattr(opening, "_build", lambda *paths: pytest.fail("indexed again"))
    assert [open_table(plain), open_table(packed)] == first


def test_a_change_is_seen_even_with_the_same_length_and_date(plain):
    before, status = open_table(plain), plain.stat()
    while plain.stat().st_ctime_ns == status.st_ctime_ns:
        plain.write_bytes(TEXT.replace(b"w0 0", b"v0 7"))
    os.utime(plain, ns=(status.st_atime_ns, status.st_mtime_ns))
    after = open_table(plain)
    assert (after.words(0, 1), after.read_rows([0]).tolist()) == ([b"v0"], [[7, 0.5]])
    assert after.digest != before.digest


def test_a_table_that_changes_while_open_is_refused(plain):
    table = open_table(plain)
    plain.write_bytes(b"new 1 2\n" + TEXT)
    with pytest.raises(TfmetaError, match="changed while it was in use"):
        table.read_rows([5])


def test_digest_follows_content_not_name_or_compression(plain, packed, tmp_path):
    digest = open_table(plain).digest
    moved = plain.rename(tmp_path / "other.vec")
    assert open_table(moved).digest == open_table(packed).digest == digest
    plain.write_bytes(TEXT.replace(b" 1234 ", b" 1235 "))
    assert open_table(plain).digest != digest


def test_a_sampled_digest_still_covers_every_word(plain, monkeypatch):
    monkeypatch.setattr(opening, "_DIGEST_BLOCKS", 4)
    monkeypatch.setattr(opening, "_DIGEST_BLOCK_BYTES", 16)
    digests = set()
    for number, content in enumerate([TEXT, TEXT.replace(b"w77 ", b"v77 "), TEXT.replace(b"0.5", b"0.6")]):
        plain.with_name(str(number)).write_bytes(content)
        digests.add(open_table(plain.with_name(str(number))).digest)
    assert len(digests) == 3


@pytest.mark.parametrize("suffix", ["npz", "unpacked"])
@pytest.mark.parametrize("damage", ["emptied", "cut", "overwritten", "deleted"])
def test_a_damaged_cache_heals(packed, cache, suffix, damage):
    open_table(packed)
    (entry,) = cache.glob(f"*.{suffix}")
    sound, stamp = entry.read_bytes(), entry.stat().st_ctime_ns
    damaged = {"cut": sound[:-100], "overwritten": sound[:5000] + b"9" * 50 + sound[5050:]}.get(damage, b"")
    while entry.stat().st_ctime_ns == stamp:
        entry.write_bytes(damaged)
    if damage == "deleted":
        entry.unlink()
    table = open_table(packed)
    assert table.matrix().tolist() == ROWS
    assert table.words(0, 2000) == [b"w%d" % number for number in range(2000)]


def test_a_cache_that_cannot_be_written(plain, packed, cache):
    cache.parent.write_text("a file in the way, which stops even root")
    assert open_table(plain).matrix().tolist() == ROWS
    with pytest.raises(TfmetaError, match=r"(?s)cannot be unpacked into.*TFMETA_CACHE"):
        open_table(packed)


def test_a_full_disk_leaves_nothing_half_written(plain, packed, cache):
    with full_disk():
        table = open_table(plain)
        with pytest.raises(TfmetaError, match=r"(?s)cannot be unpacked into.*TFMETA_CACHE"):
            open_table(packed)
    assert table.matrix().tolist() == ROWS
    assert [entry for entry in cache.iterdir() if entry.suffix != ".lock"] == []


def test_processes_that_start_together_unpack_once(packed):
    code = "import sys, tfmeta.vectors as t; table = t.open_table(sys.argv[1]); print(table.stamp)"
    children = [
        subprocess.Popen([sys.executable, "-c", code, packed], stdout=subprocess.PIPE) for _ in range(3)
    ]
    stamps = {child.communicate()[0].decode().strip() for child in children}
    assert stamps == {str(open_table(packed).stamp)}


def test_a_table_can_be_sent_to_a_worker(plain):
    assert pickle.loads(pickle.dumps(open_table(plain))).matrix().tolist() == ROWS
