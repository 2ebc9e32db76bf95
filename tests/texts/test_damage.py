"""Damaged and oversized files give tfmeta's own error, in a process whose memory and CPU time are capped."""

import io
import os
import random
import sys
import zipfile
import zlib

import pytest

from tests.corpus.test_limits import refusals
from tfmeta import TfmetaError, limits
from tfmeta.texts.documents import read_document

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")

TRIES = int(os.environ.get("TFMETA_DAMAGE_TRIES", "6"))  # for each kind of file
TEXT = "Debts grew, and we sank."
READ = "[list(each) for _, each in read_texts([{!r}])], print('read whole')"


def damaged(content, rng):
    at, length = rng.randrange(len(content)), rng.choice([1, 4, 40])
    patch = rng.choice([b"", rng.randbytes(length), b"9" * length, content[at : at + length] * 3])
    return content[:at] + patch + (content[at + length :] if rng.random() < 0.85 else b"")


def repacked(content, change):
    """Change a zip file's parts and keep its checksums right, so that the parser behind it is reached."""
    packed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(packed, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)))
    return packed.getvalue()


@pytest.fixture
def samples(tmp_path, pdf_bytes, write_docx, write_xlsx):
    return {
        "pdf": pdf_bytes([(72, 700, 12, TEXT), (72, 686, 12, TEXT)]),
        "xlsx": write_xlsx(tmp_path / "a.xlsx", [["id", "text"], [1, TEXT]], merged="A1:A1").read_bytes(),
        "docx": write_docx(tmp_path / "a.docx", f"<w:p><w:r><w:t>{TEXT}</w:t></w:r></w:p>").read_bytes(),
        "html": f"<main><p>{TEXT}<sup>1</sup><pre>x</pre></main>".encode(),
        "md": f"# A\n*{TEXT}* [b](c)\n\n| a |\n|--|\n| b |\n".encode(),
        "vtt": f"WEBVTT\n\n00:01.000 --> 00:02.000\n<v A>{TEXT}\n".encode(),
        "csv": f'id,text\na,"{TEXT}"\nb,"{TEXT}"\n'.encode(),
        "jsonl": f'{{"id": 1, "text": "{TEXT}"}}\n'.encode() * 2,
    }


def test_random_damage(samples, write):
    rng, paths = random.Random(0), []
    for ending, content in samples.items():
        for number in range(TRIES):
            if ending in ("xlsx", "docx") and number % 2:
                broken = repacked(content, lambda part: damaged(part, rng) if rng.random() < 0.6 else part)
            else:
                broken = damaged(content, rng)
            paths.append(write(f"{number}.{ending}", broken))
    # Any other exception, a crash or a cap ends the process, and `refusals` then fails.
    outcomes = "\n".join(refusals(*(READ.format(str(path)) for path in paths)))
    assert sum(str(path) in outcomes for path in paths) + outcomes.count("read whole") == len(paths)
    assert "is damaged" in outcomes


def test_small_files_that_unfold_into_huge_ones(samples, write, write_docx, tmp_path):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    laughs = f'<!DOCTYPE a [<!ENTITY e0 "ha">{entities}]><p><t>&e10;</t></p>'.encode()
    far = b'<row r="1048576"><c r="XFD1048576"><v>1</v></c></row></sheetData>'
    paths = [
        write("laughs.docx", repacked(samples["docx"], lambda part: laughs)),
        write_docx(tmp_path / "deep.docx", "<w:p>" * 5000 + "</w:p>" * 5000),
        write("far.xlsx", repacked(samples["xlsx"], lambda part: part.replace(b"</sheetData>", far))),
        write("wide.jsonl", "".join(f'{{"key{n}": 1}}\n' for n in range(5000))),
        write("large.html", ""),
    ]
    os.truncate(paths[-1], limits.MAX_MARKUP_BYTES + 1)
    messages = refusals(*(READ.format(str(path)) for path in paths))
    causes = [
        "is damaged",
        "is damaged",
        "is damaged",
        "limit on a table's cells",
        "limit on file size",
    ]
    assert [cause in message for cause, message in zip(causes, messages, strict=True)] == [True] * 5, messages


def test_a_parser_is_ended_at_its_limits(write, pdf_bytes, monkeypatch):
    monkeypatch.setattr(limits, "MAX_PARSER_BYTES", 80 * 2**20)
    with pytest.raises(TfmetaError, match="limit on a parser's memory, 80 MiB"):
        read_document(write("a.pdf", pdf_bytes(zlib.compress(b"0 0 1 1 re f " * 2_000_000))))
    monkeypatch.undo()
    monkeypatch.setattr(limits, "MAX_PARSER_SECONDS", 0.3)
    monkeypatch.setattr(limits, "MAX_PARSER_SECONDS_PER_MIB", 0)
    with pytest.raises(TfmetaError, match="limit on a parser's time"):
        read_document(write("a.html", "<div>" * 1_000_000))


def test_too_many_pages(write, pdf_bytes):
    with pytest.raises(TfmetaError, match="limit on pages"):
        read_document(write("a.pdf", pdf_bytes(*[b""] * (limits.MAX_PDF_PAGES + 1))))
