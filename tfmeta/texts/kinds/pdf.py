"""PDF: the paragraphs of the pages, without running heads or page numbers. PDFium gives the lines."""

import ctypes
import logging
import math
import re
import sys
from collections import Counter, defaultdict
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
CONTROL = re.compile(r"[\0-\x1f]")
PAGE_NUMBER = re.compile(r"\W*(?:(?i:page|p\.) ?)?(?:[0-9]{1,4}|[ivx]{1,6})(?: ?(?:of|/) ?[0-9]{1,4})?\W*")
MARGIN_LINES = 3  # at the top and at the bottom of a page, where running heads are looked for
SMALLER = 0.9  # type below this share of a size is another size
PARAGRAPH_GAP = 1.2  # times the usual distance between lines


class Line(NamedTuple):
    text: str
    left: float
    right: float
    baseline: float
    size: float  # of the type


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
            pages.append(page_lines(page.get_textpage()))
            if not pages[-1] and any(page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])):
                blank.append(number)
            page.close()
    except pypdfium2.PdfiumError:
        raise TfmetaError(
            f"{path} is damaged, has a password, or is not a PDF. Open it and save it again."
        ) from None
    return join_lines(without_margins(pages)) or join_lines(pages), blank


def page_lines(page: "PdfTextPage") -> list[Line]:
    from pypdfium2.raw import FPDFText_GetUnicode

    text = page.get_text_range().replace("\ufffe", HYPHEN)
    if len(text) != page.count_chars():  # the places in the text are not those of the characters
        codes = (FPDFText_GetUnicode(page, at) for at in range(page.count_chars()))
        text = "".join(chr(min(code, sys.maxunicode)) for code in codes)
    lines: list[Line] = []
    for match in LINE.finditer(text):
        line = measured(page, match)
        if lines and goes_on(lines[-1], line):  # PDFium may end a line at a raised number
            line = merged(lines.pop(), line)
        lines.append(line)
    return lines


def goes_on(first: Line, second: Line) -> bool:
    size = max(first.size, second.size)
    return -1 <= second.left - first.right < size and abs(first.baseline - second.baseline) < 0.7 * size


def merged(first: Line, second: Line) -> Line:
    larger = max(first, second, key=lambda line: line.size)
    space = " " if second.left - first.right > larger.size / 6 else ""
    texts = (as_set(line.text, line.baseline, line.size, larger) for line in (first, second))
    return larger._replace(text=space.join(texts), left=first.left, right=second.right)


def as_set(text: str, baseline: float, size: float, line: Line) -> str:
    return raised(text) if size < SMALLER * line.size and baseline > line.baseline + line.size / 5 else text


def measured(page: "PdfTextPage", match: re.Match[str]) -> Line:
    text, start = match[0].rstrip(), match.start()
    # A few characters stand for the line, of which one may be raised or a large initial.
    places = [start + at for at in (0, len(text) // 3, len(text) // 2, len(text) - 1) if text[at].strip()]
    size, baseline = sorted(type_at(page, at)[::-1] for at in places)[len(places) // 2]
    line = Line(text, page.get_charbox(places[0])[0], page.get_charbox(places[-1])[2], baseline, size)
    text = NUMBER.sub(lambda number: as_set(number[0], *type_at(page, start + number.start()), line), text)
    if text.endswith((" -", f" {HYPHEN}")) and line.right - page.get_charbox(places[-1] - 2)[2] < 0.55 * size:
        text = text[:-2] + "-"  # too near its word for a dash: PDFium has added the space
    # A font may give a character as the two halves of a surrogate pair.
    text = text.replace(HYPHEN, "-").encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return line._replace(text=CONTROL.sub(" ", text))


def type_at(page: "PdfTextPage", at: int) -> tuple[float, float]:
    """Return a character's baseline and type size, in points."""
    from pypdfium2 import raw

    x, y, matrix = ctypes.c_double(), ctypes.c_double(), raw.FS_MATRIX()
    raw.FPDFText_GetCharOrigin(page, at, x, y)
    raw.FPDFText_GetMatrix(page, at, matrix)
    return y.value, abs(raw.FPDFText_GetFontSize(page, at)) * math.hypot(matrix.c, matrix.d)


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
    rising = sorted(page, key=lambda line: line.baseline)
    for lines in (rising, rising[::-1]):
        for count, (line, inner) in enumerate(pairwise(lines[: MARGIN_LINES + 1]), 1):
            if abs(line.baseline - inner.baseline) > 1.5 * min(line.size, inner.size):
                found.update(lines[:count])
    return found or {line for line in rising[:1] + rising[-1:] if PAGE_NUMBER.fullmatch(line.text)}


def margin_key(line: Line) -> tuple[str, int]:
    return re.sub(r"[\W\d]+", "", line.text), round(line.baseline / 5)


def join_lines(pages: list[list[Line]]) -> str:
    lines = [line for page in pages for line in page]
    if not lines:
        return ""
    distances = defaultdict(list)  # between the lines of each size of type
    for line, following in pairwise(lines):
        if line.baseline - following.baseline > line.size / 2:
            distances[round(line.size)].append(line.baseline - following.baseline)
    spacing = {size: sorted(found)[len(found) // 4] for size, found in distances.items()}
    body_size = median(line.size for line in lines)
    body, notes = [], []
    for page in pages:
        # Small type at the foot of a page would interrupt a sentence, so it goes to the end.
        end = len(page)
        while end and page[end - 1].size < SMALLER * body_size:
            end -= 1
        body += page[:end]
        notes += page[end:]
    lines = body + notes
    parts = []
    for number, (line, following) in enumerate(pairwise(lines)):
        near = lines[max(number - 8, 0) : number + 9]
        if ends_paragraph(line, following, near, spacing.get(round(line.size), line.size)):
            parts.append(line.text + "\n\n")
        elif broken := BROKEN_WORD.search(line.text[-40:]):
            parts.append(rejoined(line.text + " ", broken, following.text).rstrip(OMITTED))
        else:
            parts.append(line.text + " ")
    return "".join(parts) + lines[-1].text


def ends_paragraph(line: Line, following: Line, near: list[Line], spacing: float) -> bool:
    if BULLET.match(following.text) or (ITEM.match(following.text) and ITEM.match(line.text)):
        return True
    column = [each for each in near if each.left < line.right and abs(each.left - line.left) < 4 * line.size]
    right, left = max((each.right for each in column), default=line.right), line.left
    letter = (following.right - following.left) / len(following.text)
    room = right - line.right - 1.3 * letter * (len(following.text.partition(" ")[0]) + 1)
    short = room > (right - left) / 20
    if following.text[0].islower():  # only a line far short of the margin ends here, as a verse may
        return room > (right - left) / 3 and not BROKEN_WORD.search(line.text[-2:]) and line.text[-1] != ","
    resized = min(line.size, following.size) < SMALLER * max(line.size, following.size)
    set_off = line.baseline - following.baseline > PARAGRAPH_GAP * spacing
    indented = following.left - line.left > line.size / 2 and has_stop(line.text)
    return short or resized or set_off or indented
