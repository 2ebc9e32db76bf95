import zipfile
from xml.sax.saxutils import escape

import pytest

OFFICE = "http://schemas.openxmlformats.org"
WORD, RELATIONS = f"{OFFICE}/wordprocessingml/2006/main", f"{OFFICE}/officeDocument/2006/relationships"


@pytest.fixture
def write(tmp_path):
    def write_file(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write_file


@pytest.fixture(scope="session")
def shown():
    """Write a corpus's sentences as `text/sentence: literal metaphor* unlabelled?`."""

    def show(corpus):
        signs = {0: "", 1: "*", -1: "?"}
        return [
            f"{text.id}/{each.id}: "
            + " ".join(w + signs[n] for w, n in zip(each.words, each.labels, strict=True))
            for text in corpus.texts
            for each in text.sentences
        ]

    return show


@pytest.fixture(scope="session")
def write_docx():
    def write_document(path, body):
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(
                "word/document.xml",
                f'<w:document xmlns:w="{WORD}"><w:body>{body}</w:body></w:document>',
            )
        return path

    return write_document


@pytest.fixture(scope="session")
def write_xlsx():
    def cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{escape(value)}</t></is></c>'
        return f"<c><v>{value}</v></c>"

    def relations(kind, targets):
        links = "".join(
            f'<Relationship Id="r{n}" Type="{RELATIONS}/{kind}" Target="{target}"/>'
            for n, target in enumerate(targets)
        )
        return f'<Relationships xmlns="{OFFICE}/package/2006/relationships">{links}</Relationships>'

    def write_workbook(path, *sheets, merged=None):
        merges = f'<mergeCells><mergeCell ref="{merged}"/></mergeCells>' if merged else ""
        numbers = range(len(sheets))
        listed = "".join(f'<sheet name="S{n}" sheetId="{n + 1}" r:id="r{n}"/>' for n in numbers)
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("_rels/.rels", relations("officeDocument", ["xl/workbook.xml"]))
            archive.writestr(
                "xl/_rels/workbook.xml.rels", relations("worksheet", [f"worksheets/{n}.xml" for n in numbers])
            )
            archive.writestr(
                "xl/workbook.xml",
                f'<workbook xmlns:r="{RELATIONS}"><sheets>{listed}</sheets></workbook>',
            )
            for n, rows in enumerate(sheets):
                data = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
                archive.writestr(
                    f"xl/worksheets/{n}.xml", f"<worksheet><sheetData>{data}</sheetData>{merges}</worksheet>"
                )
        return path

    return write_workbook
