from spellchecker import SpellChecker

from tfmeta.scoring.spelling import english_words, misspellings


def test_british_and_american_spellings_are_both_right():
    right = [
        "colour",
        "color",
        "centres",
        "realised",
        "defence",
        "travelling",
        "mould",
        "well-lit",
        "n't",
        "3rd",
    ]
    assert misspellings([*right, "streem", "colourr"]) == {"streem", "colourr"}


def test_the_word_list_is_that_of_pyspellchecker():
    assert english_words() == set(SpellChecker())
