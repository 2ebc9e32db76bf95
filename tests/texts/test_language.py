import numpy as np
import pytest

from tfmeta import TfmetaError, load, read_corpus
from tfmeta.corpus import Corpus, Text
from tfmeta.corpus.running_text import split_text
from tfmeta.tagger.texts import TextTagger, inherited_language, language_of

SPANISH = "Las deudas crecieron durante todo el invierno y nadie quiso ayudarnos con la tienda."
ENGLISH = "The debts grew all winter, and nobody helped."


class MarkEverything(TextTagger):
    def __init__(self, card):
        super().__init__([])
        self.card = card

    def _predict_marks(self, chunk):
        ones = np.ones(sum(len(sentence.words) for _, sentence, _ in chunk))
        return ones, ones > 0

    def _field_input(self, field, value):
        return value


def text(name, content):
    return Text(name, tuple(split_text(content)))


@pytest.mark.parametrize(
    ("content", "language"),
    [
        (SPANISH, "Spanish"),
        ("Les dettes ont grandi tout l'hiver et personne ne voulait nous aider.", "French"),
        ("De schulden groeiden de hele winter en niemand wilde ons helpen.", "Dutch"),
        ("Долги росли всю зиму, и никто не хотел нам помочь.", "Russian"),
        ("整个冬天债务不断增加，没有人愿意帮助我们。", "Chinese"),
        *((content, None) for content in ("", "Hasta luego", "Debts grew.", "rent up again smh #broke lol")),
        ("Maria Gonzalez Fernandez, Universidad Complutense de Madrid", None),
        ("I am agree becouse peaople need enviroment for succesful bussiness", None),
        (f"{SPANISH} That is what she told me. {ENGLISH}", None),
    ],
)
def test_only_what_is_clearly_foreign_is_named(content, language):
    assert language_of(split_text(content)) == language


def test_an_english_model_refuses_and_no_other_does():
    with pytest.raises(TfmetaError, match=r"(?s)is in Spanish.*xlm-roberta"):
        load().tag(SPANISH)
    assert len(MarkEverything({}).tag(SPANISH)) == 1


def test_in_a_collection_foreign_texts_are_listed_and_skipped(caplog):
    texts = [text("a", SPANISH), text("b", ENGLISH), text("c", SPANISH)]
    tagged = MarkEverything({"language": "en"}).tag_texts((each, iter(each.sentences)) for each in texts)
    assert [each.text_id for each in tagged] == ["b"] and "a (Spanish), c (Spanish)" in caplog.text


def test_fine_tuning_keeps_the_language_only_on_english():
    english, spanish = (Corpus("", (text("a", content),)) for content in (ENGLISH, SPANISH))
    assert inherited_language({"language": "en"}, [english]) == {"language": "en"}
    assert (
        inherited_language({"language": "en"}, [english, spanish]) == inherited_language({}, [english]) == {}
    )


def test_punctuation_is_never_a_metaphor():
    [tagged] = MarkEverything({}).tag("“In 1931 — sunk!”", words="all")
    assert list(tagged.metaphors) == [False, True, True, False, True, False, False]


def test_real_corpora(real_data):
    english = read_corpus(real_data / "vua/vuamc_corpus_test.csv").sentences
    assert np.mean([bool(language_of([sentence])) for sentence in english]) < 0.002
    assert language_of(read_corpus(real_data / "cometa/cometa_test.tsv").sentences) == "Spanish"
    assert language_of(read_corpus(real_data / "komet/komet111.div.xml").sentences) == "Slovene"
