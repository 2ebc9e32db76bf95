from tfmeta.analysis.spelling import misspellings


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
