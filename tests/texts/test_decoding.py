import pytest

from tfmeta import TfmetaError, read_corpus
from tfmeta.texts.documents import read_document
from tfmeta.texts.files import using_encoding

QUOTES = "We couldn’t pay the rent. “It’s a slow flood,” she said — and it didn’t stop.\n"
OTHER = [
    ("mac-roman", QUOTES),
    ("gbk", QUOTES.replace(",", "，")),
    ("cp1250", "Wałęsa went from Gdańsk to Łańcut, and Čapek didn’t.\n"),
    ("cp1251", "Цены росли всю весну, и надежды угасли.\n"),
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"])
def test_usual_encodings_need_no_option(encoding, write, caplog):
    assert read_document(write("a.txt", QUOTES, encoding)) == QUOTES and not caplog.text


@pytest.mark.parametrize(
    "text", ["café", "It’s £5.", "id,name\n1,José\n2,Zoë\n3,Müller\n", "Y él dejó España."]
)
def test_short_windows_text(text, write):
    assert read_document(write("a.txt", text, "cp1252")) == text


def test_a_guess_that_could_change_a_word_is_shown(write, caplog):
    read_document(write("a.txt", QUOTES * 9 + "Ask Zoë.", "cp1252"))
    assert "'Zoë.'" in caplog.text and "--encoding" in caplog.text


def test_the_first_sign_of_the_encoding_may_come_late(write):
    text = "Rents rose all year.\n" * 100_000 + QUOTES
    assert read_document(write("a.txt", text, "cp1252")) == text


def test_a_stray_byte_garbles_nothing(write):
    assert (
        read_document(write("a.txt", QUOTES.encode() * 3 + b"A na\xefve hope."))
        == QUOTES * 3 + "A naïve hope."
    )


def test_a_bad_place_is_named_and_can_be_read_all_the_same(write):
    for content, place in (
        (QUOTES.encode() * 2 + "The end—".encode()[:-1], "line 3: the byte 0xe2 ends the file"),
        (QUOTES.encode() * 9000 + b"The end\x81", "line 9,001: the byte 0x81 after 'The end'"),
    ):
        with pytest.raises(TfmetaError, match=place):
            read_document(path := write("a.txt", content))
        with using_encoding("UTF8"):
            assert read_document(path).endswith(QUOTES + "The end�")


@pytest.mark.parametrize(("encoding", "text"), OTHER)
def test_another_encoding_is_named_and_the_option_settles_it(encoding, text, write):
    path = write("a.txt", text, encoding)
    with pytest.raises(TfmetaError, match=f"line 1.*--encoding {encoding.replace('gbk', 'gb18030')}"):
        read_document(path)
    with using_encoding(encoding):
        assert read_document(path) == read_document(write("unicode.txt", text)) == text


def test_the_option_reaches_streams_and_corpora(write, sentences_of):
    assert sentences_of(write("a.txt", "Łódź sank", "cp1250"), encoding="cp1250") == ["Łódź sank"]
    corpus = write("a.csv", "txt_id,sentence_id,sentence_txt\na,1,Łódź M_sank\n", "cp1250")
    assert read_corpus(corpus, encoding="cp1250").words == ["Łódź", "sank"]


@pytest.mark.parametrize("name", ["klingon", "base64"])
def test_an_unknown_encoding(name, write, sentences_of):
    with pytest.raises(TfmetaError, match=f'no encoding "{name}"'):
        sentences_of(write("a.txt", "Yes."), encoding=name)
