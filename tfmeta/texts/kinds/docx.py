"""Word documents: the body with its tables and text boxes, as if all tracked changes were accepted.

The XML is walked here because the libraries for .docx read hidden text, or run words together.
"""

from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from tfmeta.texts.characters import raised
from tfmeta.texts.isolation import parse_markup
from tfmeta.texts.tables import office_file

SIGNS = {"br": "\n", "cr": "\n", "tab": "\t", "ptab": "\t", "noBreakHyphen": "-"}
# Formatting, deleted text, the old place of moved text, a text box's second copy, and a reading aid.
NOT_TEXT = {"pPr", "rPr", "del", "moveFrom", "Fallback", "rt"}


def read_docx(path: Path) -> str:
    """Return the paragraphs, joined by an empty line."""
    with office_file(path, ElementTree.ParseError) as archive:
        size = sum(part.file_size for part in archive.infolist() if part.filename.endswith(".xml"))
    return parse_markup(body_text, path, size // 32, path)  # XML takes far less time to parse than HTML


def body_text(path: Path) -> str:
    with office_file(path, ElementTree.ParseError) as archive:
        name = "word/document.xml"
        if name not in archive.namelist():  # Word on the web uses another name
            links = ElementTree.fromstring(archive.read("_rels/.rels"))
            name = {link.attrib["Type"].rpartition("/")[2]: link for link in links}["officeDocument"].attrib[
                "Target"
            ]
        body = ElementTree.fromstring(archive.read(name.lstrip("/")))
        return "".join(block_text(body)).removesuffix("\n\n")


def local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def setting(element: Element, path: str) -> str | None:
    """Return a formatting property's value: "on" for a bare flag, and None if it is absent or off."""
    found = element.find(path)
    if found is None:
        return None
    value = next((value for key, value in found.items() if key.endswith("}val")), "on")
    return None if value in ("0", "false", "off") else value


def block_text(parent: Element) -> Iterator[str]:
    boxes: list[Element] = []
    for element in parent:
        name = local_name(element)
        if name == "p":
            yield from inline_text(element, boxes)
            if not any(setting(element, f"{{*}}pPr/{{*}}rPr/{{*}}{flag}") for flag in ("del", "vanish")):
                yield "\n\n"
                while boxes:  # a text box follows the paragraph that it would interrupt
                    yield from block_text(boxes.pop(0))
        elif name not in NOT_TEXT:
            yield from block_text(element)


def inline_text(parent: Element, boxes: list[Element]) -> Iterator[str]:
    for element in parent:
        name = local_name(element)
        if name == "t":
            yield element.text or ""
        elif name in SIGNS:
            yield SIGNS[name]
        elif name == "txbxContent":
            boxes.append(element)
        elif name == "r":
            if not setting(element, "{*}rPr/{*}vanish"):
                text = "".join(inline_text(element, boxes))
                yield raised(text) if setting(element, "{*}rPr/{*}vertAlign") == "superscript" else text
        elif name not in NOT_TEXT:
            yield from inline_text(element, boxes)
