import zlib

import pytest

from tests.corpus.conftest import write, write_docx, write_xlsx  # noqa: F401
from tfmeta.corpus.sources import read_texts


@pytest.fixture(scope="session")
def sentences_of():
    """Read a document, and write each sentence with spaces between its words."""

    def read(path, **options):
        return [" ".join(each.words) for _, text in read_texts([path], **options) for each in text]

    return read


@pytest.fixture(scope="session")
def pdf_bytes():
    """Make a PDF from each page's content: a stream, or lines as (x, y, size, text) in 600-unit Courier."""

    def stream(page):
        if isinstance(page, list):
            lines = (f"BT /F {size} Tf {x} {y} Td ({text}) Tj ET" for x, y, size, text in page)
            page = zlib.compress("\n".join(lines).encode())
        return b"<< /Length %d /Filter /FlateDecode >>\nstream\n%s\nendstream" % (len(page), page)

    def make(*pages):
        kids = b" ".join(b"%d 0 R" % (4 + 2 * number) for number in range(len(pages)))
        objects = [
            b"<< /Type /Catalog /Pages 2 0 R >>",
            b"<< /Type /Pages /Kids [%s] /Count %d /MediaBox [0 0 595 842] >>" % (kids, len(pages)),
            b"<< /Type /Font /Subtype /Type1 /BaseFont /Courier >>",
        ]
        for page in pages:
            head = b"<< /Type /Page /Parent 2 0 R /Resources << /Font << /F 3 0 R >> >> /Contents %d 0 R >>"
            objects += head % (len(objects) + 2), stream(page)
        parts, index, length = [b"%PDF-1.4\n"], b"", 9
        for number, content in enumerate(objects, 1):
            index += b"%010d 00000 n \n" % length
            parts.append(b"%d 0 obj\n%s\nendobj\n" % (number, content))
            length += len(parts[-1])
        size = len(objects) + 1
        end = b"xref\n0 %d\n0000000000 65535 f \n%s"
        end += b"trailer\n<< /Size %d /Root 1 0 R >>\nstartxref\n%d\n%%%%EOF\n"
        return b"".join(parts) + end % (size, index, size, length)

    return make
