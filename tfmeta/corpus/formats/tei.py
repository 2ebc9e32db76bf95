"""TEI XML with `seg` marks: inside the words, as in VUAMC.xml, or around them, as in KOMET."""

import logging
import re
from typing import NamedTuple, NoReturn
from xml.parsers import expat

from tfmeta.corpus.building import CorpusBuilder
from tfmeta.corpus.formats.reader import CorpusFile, Reader
from tfmeta.corpus.labels import label_of
from tfmeta.errors import TfmetaError
from tfmeta.limits import MAX_SENTENCE_WORDS, MAX_WORD_CHARACTERS, check_sentence
from tfmeta.texts.files import check_file

logger = logging.getLogger(__name__)

ENDINGS = (".xml", ".tei")
TEI_START = re.compile(r"\s*+(?:<\?xml[^>]*+>\s*+)?<(?:TEI|teiCorpus|\w++[^>]*www\.tei-c\.org)\b")
TOKENS = ("w", "c", "pc")
NOT_TEXT = ("teiHeader", "note", "desc", "del", "fw", "fs")
MAX_DEPTH = 200


class Context(NamedTuple):
    """What holds for the characters inside an element."""

    element: str
    text_id: str
    named_by: str = ""  # the element that gave the text its id
    in_sentence: bool = False
    in_token: bool = False
    marked: bool = False
    hidden: bool = False


class TeiParser:
    """Streams the file through expat, which opens no other file or address."""

    def __init__(self, file: CorpusFile, builder: CorpusBuilder) -> None:
        self.path, self.builder = file.path, builder
        self.stack = [Context("", file.path.stem)]
        self.words: list[str] = []
        self.labels: list[int] = []
        self.word_is_open = False
        self.sentence_id = ""
        self.texts = self.sentences = self.stray_words = 0
        self.parser = parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self.start, self.end
        parser.CharacterDataHandler = self.characters
        parser.StartDoctypeDeclHandler = self.doctype
        parser.SkippedEntityHandler = lambda name, _: self.refuse(f"the entity &{name}; is not expanded")

    @property
    def where(self) -> str:
        return f"{self.path}, line {self.parser.CurrentLineNumber}"

    def refuse(self, cause: str) -> NoReturn:
        raise TfmetaError(
            f"{self.where}: {cause}, as tfmeta follows no entities or references to other files. "
            "Save the file with everything written out."
        )

    def doctype(self, name: str, system_id: str | None, public_id: str | None, has_subset: int) -> None:
        if has_subset:
            self.refuse("the declarations in its DOCTYPE are not read")

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        element, outer = tag.rpartition(":")[2], self.stack[-1]
        if len(self.stack) > MAX_DEPTH:
            raise TfmetaError(f"{self.where}: elements are nested more than {MAX_DEPTH} deep. It is not TEI.")
        _, text_id, named_by, in_sentence, in_token, marked, hidden = outer
        own_id = attributes.get("xml:id") or attributes.get("id")
        if hidden or element in NOT_TEXT:
            hidden = True
        elif element in TOKENS:
            self.word_is_open &= in_token
            self.stray_words += element == "w" and not in_sentence
            in_token = True
        elif element == "seg":
            marked = marked or is_mark(attributes)
        elif element == "s" and not in_sentence:
            in_sentence, self.sentence_id = True, attributes.get("n") or own_id or ""
        elif element == "text" and not own_id and outer.element == "group":
            self.texts += 1
            text_id, named_by = attributes.get("n") or f"{self.path.stem}-{self.texts}", element
        elif own_id and (element in ("TEI", "text") or (element == "div" and not named_by)):
            text_id, named_by = own_id, element
        elif element == "include":
            self.refuse(f"{attributes.get('href', 'a file')[:60]} is not included")
        self.stack.append(Context(element, text_id, named_by, in_sentence, in_token, marked, hidden))

    def end(self, tag: str) -> None:
        inner, outer = self.stack.pop(), self.stack[-1]
        if outer.element == "choice":  # its other children are other spellings of the same words
            self.stack[-1] = outer._replace(hidden=True)
        if inner.in_token != outer.in_token or inner.element == "lb":
            self.word_is_open = False
        if inner.in_sentence != outer.in_sentence:
            text_id, sentence_id = inner.text_id, self.sentence_id
            if not sentence_id or sentence_id in self.builder.texts.get(text_id, ()):
                sentence_id = f"{sentence_id}#{self.builder.next_id(text_id)}".lstrip("#")
            self.builder.add(self.where, (text_id, sentence_id), self.words, self.labels)
            self.sentences += bool(self.words)
            self.words, self.labels, self.word_is_open = [], [], False

    def characters(self, data: str) -> None:
        context = self.stack[-1]
        if not context.in_sentence or context.hidden:
            return
        words = data.split()
        label = int(context.marked)
        if words and self.word_is_open and not data[0].isspace():  # a mark may cover part of a word
            self.words[-1] += words.pop(0)
            self.labels[-1] |= label
        self.words += words
        self.labels += (
            [label if any(map(str.isalnum, word)) else 0 for word in words] if label else [0] * len(words)
        )
        self.word_is_open = not data[-1].isspace()
        if len(self.words) > MAX_SENTENCE_WORDS or (self.words and len(self.words[-1]) > MAX_WORD_CHARACTERS):
            check_sentence(self.words, self.where)


def is_mark(attributes: dict[str, str]) -> bool:
    """VUAMC has function="mrw" and KOMET subtype="MRWi". Their flags and frames are no marks."""
    kind = attributes.get("function") or attributes.get("subtype") or attributes.get("type", "")
    return len(kind) > 2 and label_of(kind) == 1


def read_tei(file: CorpusFile, builder: CorpusBuilder) -> None:
    check_file(file.path)
    tei = TeiParser(file, builder)
    try:
        tei.parser.Parse(file.path.read_bytes(), True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise TfmetaError(
            f"{file.path} is not well-formed XML ({error}). "
            "Check that it is complete, and in the encoding that its first line names."
        ) from None
    if not tei.sentences:
        raise TfmetaError(f"{file.path} has no sentences in <s> elements, as a TEI corpus has.")
    if tei.stray_words:
        logger.warning(f"{file.path}: {tei.stray_words:,} words outside any <s> element are left out.")


TEI = Reader(
    lambda file: file.ending in ENDINGS or bool(TEI_START.match(file.start)),
    read_tei,
    ENDINGS,
    may_be_prose=True,
    marks_only=True,
)
