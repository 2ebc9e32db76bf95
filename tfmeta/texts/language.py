"""Tells text that is clearly not English. Short or mixed text gets the benefit of the doubt."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier

# Common in English and rare elsewhere. Text with enough of them passes without loading the identifier.
COMMON_WORDS = """
    the and that it you with this they she are were have has had not but from what which there their would
    could been n't n’t our your his when who about because very
"""
ENGLISH_WORDS = frozenset(COMMON_WORDS.split())
MIN_ENGLISH_SHARE = 0.04
MIN_LETTERS = 20
MIN_CONFIDENCE = 0.8  # that the text is in one of the few likeliest languages, none of them English
MAX_CHARACTERS = 4000
LANGUAGES = """
    af:Afrikaans am:Amharic ar:Arabic az:Azerbaijani be:Belarusian bg:Bulgarian bn:Bengali bs:Bosnian
    ca:Catalan cs:Czech cy:Welsh da:Danish de:German el:Greek en:English es:Spanish et:Estonian eu:Basque
    fa:Persian fi:Finnish fr:French ga:Irish gl:Galician gu:Gujarati ha:Hausa he:Hebrew hi:Hindi hr:Croatian
    hu:Hungarian hy:Armenian id:Indonesian is:Icelandic it:Italian ja:Japanese ka:Georgian kk:Kazakh
    km:Khmer kn:Kannada ko:Korean la:Latin lt:Lithuanian lv:Latvian mk:Macedonian ml:Malayalam mn:Mongolian
    mr:Marathi ms:Malay mt:Maltese my:Burmese ne:Nepali nl:Dutch no:Norwegian pa:Punjabi pl:Polish
    pt:Portuguese ro:Romanian ru:Russian si:Sinhala sk:Slovak sl:Slovene sq:Albanian sr:Serbian sv:Swedish
    sw:Swahili ta:Tamil te:Telugu th:Thai tl:Tagalog tr:Turkish uk:Ukrainian ur:Urdu uz:Uzbek vi:Vietnamese
    yo:Yoruba zh:Chinese zu:Zulu
"""
NAMES = dict(pair.split(":") for pair in LANGUAGES.split())


@cache
def identifier() -> "LanguageIdentifier":
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    loaded = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    loaded.set_languages(list(NAMES))
    return loaded


def foreign_language(words: Sequence[str]) -> str | None:
    """Return the name of the words' language, if that is clearly not English.

    Args:
        words: The words of a text, or of its start.

    Example:
        >>> foreign_language("Die Preise sind im Frühling wieder stark gestiegen".split())
        'German'
        >>> foreign_language("Prices climbed".split()) is None
        True
    """
    if sum(map(ENGLISH_WORDS.__contains__, map(str.lower, words))) >= MIN_ENGLISH_SHARE * len(words):
        return None
    # Names, addresses, hashtags and numbers belong to no language.
    plain = [word for word in words if word.isalpha() or not word.isascii()]
    if sum(len(word.encode(errors="ignore")) for word in plain if not word.istitle()) < MIN_LETTERS:
        return None
    likeliest = dict(identifier().rank(" ".join(plain)[:MAX_CHARACTERS])[:3])
    if "en" in likeliest or sum(likeliest.values()) < MIN_CONFIDENCE:
        return None
    return NAMES[next(iter(likeliest))]
