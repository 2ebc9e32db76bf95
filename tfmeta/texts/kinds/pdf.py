"""PDF: the paragraphs of the pages, without running heads or page numbers. PDFium gives the lines."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, NamedTuple

from tfmeta.errors import TfmetaError, some
from tfmeta.limits import MAX_PDF_PAGES
from tfmeta.texts.characters import OMITTED, raised
from tfmeta.texts.isolation import run_isolated
from tfmeta.texts.lines import BROKEN_WORD, BULLET, ITEM, has_stop, rejoined

if TYPE_CHECKING:
    from pypdfium2 import PdfTextPage

logger = logging.getLogger(__name__)

HYPHEN = "\x02"  # how PDFium writes a hyphen that ends a line
LINE = re.compile(rf"[^\s{HYPHEN}][^\r\n{HYPHEN}]*+{HYPHEN}?")
NUMBER = re.compile(r"[0-9]{1,3}(?:[,–-][0-9]{1,3})*(?![0-9])")
PAGE_NUMBER = re.compile(r"\W*(?:(?i:page|p\.) ?)?(?:[0-9]{1,4}|[ivx]{1,6})(?: ?(?:of|/) ?[0-9]{1,4})?\W*")
MARGIN_LINES = 3  # at the top and at the bottom of a page, where running heads are looked for
SMALLER = 0.9  # of a line's height: a different size of type
PARAGRAPH_GAP = 1.2  # times the usual distance between lines


class Line(NamedTuple):
    text: str
    left: float
    right: float
    bottom: float
    height: float


def read_pdf(path: Path) -> str:
    """Return the paragraphs, joined by an empty line."""
    prose, blank = run_isolated(pdf_prose, path, path)
    if not re.search(r"[^\W\d_]", prose):
        raise TfmetaError(
            f"{path} holds no text. It is probably a scan: run it through text recognition (OCR) first."
        )
    if blank:
        logger.warning(f"{path} has pictures but no text on page {some(blank)}. Scanned pages are not read.")
    return prose


def pdf_prose(path: Path) -> tuple[str, list[int]]:
    """Return the prose, and the numbers of the pages that hold only pictures."""
    import pypdfium2

    pages, blank = [], []
    try:
        document = pypdfium2.PdfDocument(path)
        if len(document) > MAX_PDF_PAGES:
            raise TfmetaError(
                f"{path} has {len(document):,} pages; the limit on pages is {MAX_PDF_PAGES:,}. Split it."
            )
        for number, page in enumerate(document, 1):
            pages.append(list(page_lines(page.get_textpage())))
            if not pages[-1] and any(page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])):
                blank.append(number)
            page.close()
    except pypdfium2.PdfiumError:
        raise TfmetaError(
            f"{path} is damaged, has a password, or is not a PDF. Open it and save it again."
        ) from None
    return join_lines(without_margins(pages)), blank


def page_lines(page: "PdfTextPage") -> Iterator[Line]:
    from pypdfium2.raw import FPDFText_GetUnicode

    text = page.get_text_range().replace("\ufffe", HYPHEN)
    if len(text) != page.count_chars():  # the places in the text are not those of the characters
        text = "".join(chr(min(FPDFText_GetUnicode(page, at), 0x10FFFF)) for at in range(page.count_chars()))
    held = None
    for match in LINE.finditer(text):
        line = measured(page, match)
        # PDFium may end a line at a raised number.
        if held and 0 <= line.left - held.right + 1 < held.height and overlap(held, line):
            space = " " * (line.left - held.right > held.height / 8)
            taller = max(held, line, key=lambda each: each.height)
            first, second = (
                each.text if each.height > SMALLER * taller.height else raised(each.text)
                for each in (held, line)
            )
            line = taller._replace(text=first + space + second, left=held.left, right=line.right)
        elif held:
            yield held
        held = line
    if held:
        yield held


def overlap(first: Line, second: Line) -> bool:
    return abs(first.bottom - second.bottom) < 0.7 * max(first.height, second.height)


def measured(page: "PdfTextPage", match: re.Match[str]) -> Line:
    text = match[0].rstrip()
    places = [at for at in (0, len(text) // 3, len(text) // 2, len(text) - 1) if not text[at].isspace()]
    boxes = [page.get_charbox(match.start() + at, loose=True) for at in places]
    _, bottom, _, top = sorted(boxes, key=lambda box: box[3] - box[1])[len(boxes) // 2]

    def as_set(number: re.Match[str]) -> str:
        _, low, _, high = page.get_charbox(match.start() + number.start(), loose=True)
        return (
            raised(number[0])
            if high - low < SMALLER * (top - bottom) and low > bottom + (top - bottom) / 5
            else number[0]
        )

    # A font may map two codes to the halves of one character, or a code to nothing printable.
    text = (
        NUMBER.sub(as_set, text)
        .replace(HYPHEN, "-")
        .encode("utf-16", "surrogatepass")
        .decode("utf-16", "replace")
    )
    return Line(re.sub(r"[\0-\x1f]", " ", text), boxes[0][0], boxes[-1][2], bottom, top - bottom)


def without_margins(pages: list[list[Line]]) -> list[list[Line]]:
    """Drop page numbers, and lines that recur at one height in the margins of several pages."""
    margins = [margin_lines(page) for page in pages]
    seen = Counter(key for lines in margins for key in {margin_key(line) for line in lines})
    return [
        [
            line
            for line in page
            if line not in margin or not (seen[margin_key(line)] > 1 or PAGE_NUMBER.fullmatch(line.text))
        ]
        for page, margin in zip(pages, margins, strict=True)
    ]


def margin_lines(page: list[Line]) -> set[Line]:
    """Return the few lines at the top or bottom of a page that a gap sets off from the rest."""
    found: set[Line] = set()
    rising = sorted(page, key=lambda line: line.bottom)
    for lines in (rising, rising[::-1]):
        for count, (line, inner) in enumerate(pairwise(lines[: MARGIN_LINES + 1]), 1):
            if abs(line.bottom - inner.bottom) > 1.5 * min(line.height, inner.height):
                found.update(lines[:count])
    return found or {line for line in rising[:1] + rising[-1:] if PAGE_NUMBER.fullmatch(line.text)}


def margin_key(line: Line) -> tuple[str, int]:
    return re.sub(r"[\W\d]+", "", line.text), round(line.bottom / 5)


def join_lines(pages: list[list[Line]]) -> str:
    lines = [line for page in pages for line in page]
    if not lines:
        return ""
    distances = defaultdict(list)  # between the lines of each size of type
    for line, following in pairwise(lines):
        if line.bottom - following.bottom > line.height / 2:
            distances[round(line.height)].append(line.bottom - following.bottom)
    spacing = {height: sorted(found)[len(found) // 4] for height, found in distances.items()}
    body_height = median(line.height for line in lines)
    body, notes = [], []
    for page in pages:
        # Small type at the foot of a page would interrupt a sentence, so it goes to the end.
        end = len(page)
        while end and page[end - 1].height < SMALLER * body_height:
            end -= 1
        body += page[:end]
        notes += page[end:]
    lines = body + notes
    parts = []
    for number, (line, following) in enumerate(pairwise(lines)):
        near = lines[max(number - 8, 0) : number + 9]
        if ends_paragraph(line, following, near, spacing.get(round(line.height), line.height)):
            parts.append(line.text + "\n\n")
        elif broken := BROKEN_WORD.search(line.text[-40:]):
            parts.append(rejoined(line.text + " ", broken, following.text).rstrip(OMITTED))
        else:
            parts.append(line.text + " ")
    return "".join(parts) + lines[-1].text


def ends_paragraph(line: Line, following: Line, near: list[Line], spacing: float) -> bool:
    if BULLET.match(following.text) or (ITEM.match(following.text) and ITEM.match(line.text)):
        return True
    column = [
        each for each in near if each.left < line.right and abs(each.left - line.left) < 4 * line.height
    ]
    right, left = max((each.right for each in column), default=line.right), line.left
    letter = (following.right - following.left) / len(following.text)
    room = right - line.right - 1.3 * letter * (len(following.text.partition(" ")[0]) + 1)
    short = room > (right - left) / 20
    if following.text[0].islower():  # only a line far short of the margin ends here, as a verse may
        return room > (right - left) / 3 and not BROKEN_WORD.search(line.text[-2:]) and line.text[-1] != ","
    resized = min(line.height, following.height) < SMALLER * max(line.height, following.height)
    set_off = line.bottom - following.bottom > PARAGRAPH_GAP * spacing
    indented = following.left - line.left > line.height / 2 and has_stop(line.text)
    return short or resized or set_off or indented
