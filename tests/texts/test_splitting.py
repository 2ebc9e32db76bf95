import itertools

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tfmeta.corpus.running_text import split_blocks, split_text

PIECES = st.text(
    st.characters(max_codepoint=0xAC, exclude_characters="-[0123456789"), max_size=8
) | st.sampled_from(
    [
        " ",
        "\n",
        "\r\n",
        "\r",
        "\n\n",
        ". ",
        "? ",
        "...",
        '"',
        "'",
        "’",
        "(",
        ")",
        "It",
        "can't",
        "Dr.",
        "\x1c",
        "é",
    ]
)


def lines(text):
    return [" ".join(sentence.words) for sentence in split_text(text)]


@settings(max_examples=500, derandomize=True, deadline=None)
@given(st.lists(PIECES, max_size=30).map("".join))
@example("and so\r\n" * 500)
@example("half \ud83d a pair. Next")
def test_spans_are_the_words_and_only_white_space_is_dropped(text):
    sentences = list(split_text(text))
    words = [word for sentence in sentences for word in sentence.words]
    spans = [span for sentence in sentences for span in sentence.spans]
    assert [text[start:end] for start, end in spans] == words
    assert "".join(words) == "".join(text.split())
    assert all(words) and all(sentence.words for sentence in sentences)


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("I can't, it's well-known.", ["I ca n't , it 's well-known ."]),
        ("We cannot; they’d’ve won’t", ["We can not ; they ’d ’ve wo n’t"]),
        ("I ca n't , it 's late .", ["I ca n't , it 's late ."]),
        ("Dr. O'Neil paid £2,500.50 (e.g. cash).", ["Dr. O'Neil paid £2,500.50 ( e.g. cash ) ."]),
        ("See https://example.org/a?b=c.", ["See https://example.org/a?b=c ."]),
        ('"Stop!" she said. "Go. Now."', ['" Stop ! " she said .', '" Go .', 'Now . "']),
        ("i like it. but it is hard.So what", ["i like it .", "but it is hard .", "So what"]),
        ("A title\r\n\r\nLines are\r\nwrapped here.", ["A title", "Lines are wrapped here ."]),
        ("I don´t know, it`s `late`", ["I do n´t know , it `s ` late `"]),
        (
            "prices climbed.then fell, says a.b.org on news.com",
            ["prices climbed . then fell , says a.b.org on news.com"],
        ),
        ("Write to jo.smith@example.org", ["Write to jo.smith@example.org"]),
        (
            "Aims\n1. Prices fall\n2. Hopes rise. We win\n10) Rest",
            ["Aims", "1. Prices fall", "2. Hopes rise .", "We win", "10 ) Rest"],
        ),
        (
            "Aims\n- lower prices\n  * more hope\nin the year\n1990. Yes.",
            ["Aims", "- lower prices", "* more hope in the year 1990 .", "Yes ."],
        ),
        ("We need:\r- hope", ["We need :", "- hope"]),
        (
            "Prices climbed\n- or so we heard -\nby\n12. Then they fell.",
            ["Prices climbed - or so we heard - by 12 .", "Then they fell ."],
        ),
        (" \n\t", []),
    ],
)
def test_conventions(text, sentences):
    assert lines(text) == sentences


def test_a_long_sentence_stays_whole():
    assert [len(sentence.words) for sentence in split_text(("and so " * 10 + "\n") * 250 + ".")] == [5001]


def test_blocks_cut_no_sentence():
    text = "Prices climbed, and they didn't\r\nstop. " * 5000
    sentences = list(split_text(text))
    assert [len(sentence.words) for sentence in sentences] == [9] * 5000
    assert sentences[-1].spans[-1] == (len(text) - 2, len(text) - 1)


def test_endless_text_streams():
    sentences = split_blocks(itertools.repeat("Hope died. " * 100), "endless")
    assert next(sentences).words == ("Hope", "died", ".")


@pytest.mark.parametrize("bullet", "•⁃■▪►○●◦★➤")
def test_a_list_item_starts_a_sentence_and_may_hold_several(bullet):
    found = lines(f"We need:\n{bullet} a plan\n  {bullet} Time is short. We must hurry.\nThat is all.")
    assert found == [
        "We need :",
        f"{bullet} a plan",
        f"{bullet} Time is short .",
        "We must hurry .",
        "That is all .",
    ]
