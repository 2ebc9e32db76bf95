"""The text of a plain file or a Word document."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from tfmeta.texts.files import in_blocks, read_blocks
from tfmeta.texts.tables import office_file

SIGNS = {"p": "\n\n", "br": "\n", "cr": "\n", "tab": "\t", "noBreakHyphen": "-"}
# Tab stops, the old place of moved text, and a text box's second copy for old versions of Word.
NOT_TEXT = ("pPr", "moveFrom", "Fallback")


def is_document(path: Path) -> bool:
    return path.suffix.lower() == ".docx"


def text_blocks(path: Path) -> Iterator[str]:
    """Yield a file's text in pieces. A document's paragraphs are joined by an empty line."""
    yield from in_blocks(document_text(path)) if is_document(path) else read_blocks(path)


def document_text(path: Path) -> str:
    """Read the body with its tables and text boxes, as if all tracked changes were accepted."""
    with office_file(path, ElementTree.ParseError) as archive:
        body = ElementTree.fromstring(archive.read("word/document.xml"))
    parts = []
    for element in body.iter():
        name = element.tag.rpartition("}")[2]
        if name in NOT_TEXT:
            element.clear()
        parts.append(element.text or "" if name == "t" else SIGNS.get(name, ""))
    return "".join(parts).removeprefix(SIGNS["p"])
