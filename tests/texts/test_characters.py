import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tfmeta.corpus.running_text import split_text


def words(text):
    return [sentence.words for sentence in split_text(text)]


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("Proﬁts overﬂowed.", "Profits overflowed."),
        ("Debts\u200bgrew, and swal\u200blowed us.", "Debts grew, and swallowed us."),
        ("\ufeffDe\xadbts gr\u200cew\u200e a\u2060ll year.", "Debts grew all year."),
        ("Ｄｅｂｔｓ　grew，and we sank。Then we swam！", "Debts grew, and we sank. Then we swam!"),
        ("\x1b[1;32mDebts\x1b[0m grew.", "Debts grew."),
        ("Debts 𝐠𝐫𝐞𝐰.", "Debts grew."),
        (
            "Debts grew.[4][5] We sank.12 We swam.²,³ Help[7, 8] found us¹ in 1990⁴.",
            "Debts grew. We sank. We swam. Help found us in 1990.",
        ),
        ("“Debts grew.”3 We sank.4", "“Debts grew.” We sank."),
    ],
)
def test_typography_does_not_reach_the_model(written, plain):
    assert words(written) == words(plain)


@pytest.mark.parametrize(
    "text",
    [
        "It is 5 m² or 10³ cm².",
        "Set a[0] as in [12].",
        "See Fig.2 Above, or 3.5 Gb.",
        "👩\u200d🔬 می\u200cروم",
    ],
)
def test_what_only_looks_like_typography_stays(text):
    assert "".join(word for sentence in words(text) for word in sentence) == text.replace(" ", "")


def test_offsets_point_into_the_written_text():
    text = "Proﬁts over\xadﬂowed.[1] Then² ｗｅ sank."
    found = [text[start:end] for sentence in split_text(text) for start, end in sentence.spans]
    assert found == ["Proﬁts", "over\xadﬂowed", ".", "Then", "ｗｅ", "sank", "."]


PIECES = [
    "sank",
    "Then",
    " ",
    ".",
    "-\n",
    "\n",
    "\r\n",
    "\xad",
    "\u200b",
    "[1]",
    "²",
    "2",
    "ﬁ",
    "，",
    "\uffff",
    "\u2029",
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25).map("".join))
def test_spans_rise_and_no_word_is_blank(text):
    sentences = list(split_text(text))
    edges = [0, *(edge for each in sentences for span in each.spans for edge in span), len(text)]
    assert edges == sorted(edges)
    assert all(word.split() == [word] for each in sentences for word in each.words)
    assert sum(word.count("sank") for each in sentences for word in each.words) >= text.count("sank")
