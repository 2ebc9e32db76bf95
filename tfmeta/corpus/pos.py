"""Parts of speech from TextBlob's lexicon tagger, and the content words of the shared task."""

import importlib.util
from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from pathlib import Path

PENN_TAGS = (
    *("CC", "CD", "DT", "EX", "FW", "IN", "JJ", "JJR", "JJS", "LS", "MD", "NN", "NNP", "NNPS", "NNS", "PDT"),
    *("POS", "PRP", "PRP$", "RB", "RBR", "RBS", "RP", "SYM", "TO", "UH", "VB", "VBD", "VBG", "VBN", "VBP"),
    *("VBZ", "WDT", "WP", "WP$", "WRB", ".", ",", ":", "(", ")", '"', "#", "$"),
)
WORD_CLASSES = {"NN": "noun", "VB": "verb", "JJ": "adjective", "RB": "adverb"}
# The shared task lists no form of be, have and do, and few of the commonest adverbs and adjectives.
UNLISTED = frozenset(
    (
        *("be", "am", "is", "are", "was", "were", "been", "being", "'m", "'s", "'re", "ai"),
        *("have", "has", "had", "having", "'ve", "'d", "do", "does", "did", "done", "doing"),
        *("not", "n't", "so", "more", "most", "then", "now", "just", "only", "very", "too", "down", "here"),
        *("again", "once", "further", "yet", "such", "other", "own", "few", "same"),
    )
)
PLAIN_PUNCTUATION = str.maketrans("’´`‘“”", "'''\"\"\"") | str.maketrans({"—": "--", "–": "--", "…": "..."})


@cache
def lexicon_tagger() -> Callable[[list[str]], list[list[str]]]:
    """Load the one module of TextBlob that tags. Importing the package takes seconds, for NLTK and SciPy."""
    package = importlib.util.find_spec("textblob")
    assert package and package.origin
    folder = Path(package.origin).parent
    spec = importlib.util.spec_from_file_location("textblob_text", folder / "_text.py")
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    # After its comments, the file holds a word and a tag on each line.
    cells = (folder / "en" / "en-lexicon.txt").read_text(encoding="utf-8").rpartition(";;;")[2].split()
    lexicon = dict(zip(cells[::2], cells[1::2], strict=True))
    return partial(module.find_tags, lexicon=lexicon)


@lru_cache(maxsize=2**16)
def word_tag(word: str, first: bool) -> str:
    """The tagger looks only at the word, and at whether it opens the sentence."""
    word = word.translate(PLAIN_PUNCTUATION)
    if word.isupper() and len(word) > 3:  # a headline
        word = word.lower()
    tag = lexicon_tagger()([word] if first else [".", word])[-1][1].partition("|")[0]
    is_word = any(map(str.isalnum, word))
    if tag in PENN_TAGS and (is_word or tag[:2] not in WORD_CLASSES):
        return tag
    return "NN" if is_word else "SYM"


def penn_tags(words: Sequence[str]) -> list[str]:
    """Return one of `PENN_TAGS` for each word of a sentence."""
    return [word_tag(word, not position) for position, word in enumerate(words)]


def word_class(tag: str) -> str:
    """Return noun, verb, adjective, adverb or other."""
    return WORD_CLASSES.get(tag[:2], "other")


@lru_cache(maxsize=2**16)
def is_content_word(word: str, first: bool) -> bool:
    return (
        word_tag(word, first)[:2] in WORD_CLASSES
        and word.lower().translate(PLAIN_PUNCTUATION) not in UNLISTED
    )


def content_words(words: Sequence[str]) -> list[bool]:
    """Tell which words of a sentence the shared task's All-POS track would list."""
    return [is_content_word(word, not position) for position, word in enumerate(words)]


def can_be_marked(word: str, position: int, words: str) -> bool:
    """Tell whether --words allows a mark on a sentence's word. Punctuation is never a metaphor."""
    return is_content_word(word, not position) if words == "content" else any(map(str.isalnum, word))
