import textwrap

import pytest

from tfmeta.corpus.running_text import split_text
from tfmeta.texts.lines import mark_lines

PROSE = (
    "When the mill closed, Mr Arden and his sister Joan took the lease of a shop in Market Street. "
    "They sold nails, rope and lamp oil to the farmers of North Weald, who paid at harvest or not at all. "
    "By 1931 the debts had swallowed their savings, and I never heard them speak of it again."
)


def lines(text):
    return [" ".join(sentence.words) for sentence in split_text(text)]


@pytest.mark.parametrize(
    "separate",
    [
        ["rent went up again", "cannot believe this weather", "send help", "the bus ate my morning", "ok"],
        ["Rent went up again", "My patience has run dry"],
        ["rent went up again!", "so tired of it", "The bus ate my morning", "is it friday yet?"],
        [
            "The river keeps its counsel,",
            "The willow bows its head,",
            "And all the light is leaving",
            "The rooms where we were fed.",
        ],
        ["A Short History of the Long Decline of the Mill at Weald", "Trade dried up."],
        ["Methods", "We asked forty farmers.", "Results", "Most had sold up."],
        ["ANN: we lost the thread", "BOB: and the", "ANN: plot"],
        ["Ann:\tI was just go-", "Bob:\tno you were not"],
        ["Notes", PROSE[:93] + " x" * 60 + ".", "Sources", "None."],
        ["Trade dried up and the farmers of the valley went to look for work in town"] * 6,
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", " \n"])
def test_separate_lines_stay_apart(separate, end):
    assert lines(end.join(separate)) == lines("\n\n".join(separate))


@pytest.mark.parametrize("width", [24, 30, 40, 50, 60, 72, 80, 100, 132])
def test_wrapped_prose_joins_and_its_heading_does_not(width):
    wrapped = textwrap.fill(PROSE, width)
    assert lines(wrapped) == lines(PROSE)
    assert lines(f"The Shop\n{wrapped}\nLater\n{wrapped}") == [
        "The Shop",
        *lines(PROSE),
        "Later",
        *lines(PROSE),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Trade\ndried up.",
        "Trade dried up and\nwe left",
        "We saw the mill close and then we saw\nthem go. It was\nI who locked up.",
        "When the mill closed,\nwe left.\nNobody came to see us off at the\nNorth Weald halt.",
        textwrap.fill(PROSE.upper(), 70),
        textwrap.fill(PROSE.lower().replace(".", "").replace(",", ""), 60),
    ],
)
def test_other_prose_joins(text):
    assert lines(text) == lines(text.replace("\n", " "))


def test_wrapped_items_and_turns():
    assert lines("- rents that eat half of\n  a wage\n- no buses") == [
        "- rents that eat half of a wage",
        "- no buses",
    ]
    assert lines("A: the rent eats half of my\nwage\nB: yes") == [
        "A : the rent eats half of my wage",
        "B : yes",
    ]


@pytest.mark.parametrize(
    ("broken", "word"),
    [
        ("swal-\nlowed", "swallowed"),
        ("swal- \r\n    lowed", "swallowed"),
        ("swal\xad\nlowed", "swallowed"),
        ("col-\nour", "colour"),
        ("well-\nworn", "well-worn"),
        ("Anglo-\nSaxon", "Anglo-Saxon"),
    ],
)
def test_a_word_broken_at_a_lines_end(broken, word):
    text = f"Then the debt {broken} it all."
    [sentence] = split_text(text)
    assert sentence.words == ("Then", "the", "debt", word, "it", "all", ".")
    assert text[slice(*sentence.spans[3])] == broken


def test_a_hanging_hyphen_joins_nothing():
    assert lines("Both the pre-\nand post-war years.") == ["Both the pre - and post-war years ."]


@pytest.mark.parametrize("size", [1, 7, 1000])
def test_the_size_of_blocks_changes_nothing(size):
    text = f"Title\n{textwrap.fill(PROSE * 40, 40)}\n\nswal-\n  lowed.\nlast".replace("\n", "\r\n")
    marked = "".join(mark_lines(text[at : at + size] for at in range(0, len(text), size)))
    assert marked == "".join(mark_lines([text])) and len(marked) == len(text)
