import json

import pytest

from tests.reviews import page_data, run, write_review

ANN = {"a/1": "Our hopes M_faded .", "a/2": "We M_fell M_in love .", "b/1": "Prices B_climbed fast ."}
BEN = {"b/1": "Prices M_climbed fast .", "a/1": "Our hopes M_faded .", "a/2": "We M_fell in love ."}


@pytest.fixture
def ann(tmp_path):
    return write_review(tmp_path / "Ann.jsonl", ANN)


@pytest.fixture
def ben(tmp_path):
    return write_review(tmp_path / "Ben.jsonl", BEN)


def summary(*arguments):
    return json.loads(run("agree", *arguments, "--json").stdout)


def conll(path, lines):
    rows = (
        "".join(f"{word.removeprefix('M_')}\t{int('M_' in word)}\n" for word in line.split())
        for line in lines
    )
    path.write_text("\n".join(rows))
    return path


def test_a_borderline_word_counts_as_a_metaphor_and_also_apart(ann, ben):
    found = summary(ann, ben)
    # They agree on 12 of 13 tokens, and have 4 and 3 metaphors.
    chance = (4 * 3 + 9 * 10) / 13**2
    assert (found["tokens"], found["kappa"]) == (13, pytest.approx((12 / 13 - chance) / (1 - chance)))
    assert found["alpha"] == pytest.approx(1 - 25 * 1 / (7 * 19))
    assert [found[row]["disagreements"] for row in ("words", "content_words", "borderline_apart")] == [
        1,
        0,
        2,
    ]
    assert (found["words"]["tokens"], found["word_classes"]["other"]["disagreements"]) == (10, 1)
    assert found["caveats"] == [] and [each["borderline"] for each in found["annotators"]] == [1, 0]


def test_it_says_who_saw_the_models_marks(ann, tmp_path):
    ben = write_review(tmp_path / "Ben.jsonl", BEN, blind=False, annotator="Ben\x1b[2J")
    printed = run("agree", ann, ben).stdout
    assert "marks were seen by Ben\\x1b[2J." in printed and "Cohen's kappa" in printed
    run("tag", ann, "--labels", "--out", tmp_path / "labels.csv")
    run("tag", ben, "--out", tmp_path / "sheet.csv")
    old = write_review(tmp_path / "old.jsonl", BEN, blind=None, annotator="Ann")
    found = summary(ann, tmp_path / "sheet.csv", tmp_path / "labels.csv", old)
    assert [each["saw_marks"] for each in found["annotators"]] == [False, True, None, None]
    assert (found["annotators"][0]["name"], found["kappa_kind"]) == (f"Ann ({ann})", "Fleiss")


def test_a_folder_stands_for_its_review_with_the_name_and_borderline_words(ann, ben, tmp_path):
    expected = summary(ann, ben)
    (tmp_path / "handed in").mkdir()
    expected["annotators"][0]["file"] = str(ann.rename(tmp_path / "handed in" / ann.name))
    assert summary(tmp_path / "handed in", ben) == expected


def test_it_says_when_one_persons_labels_are_given_twice(ann, ben, tmp_path):
    again = write_review(tmp_path / "Ann (1).jsonl", ANN, annotator="Ann")
    settled = write_review(tmp_path / "settled.jsonl", BEN, annotator=None, annotators=["Ben", "Cy"])
    (caveat,) = summary(ann, again, ben, settled)["caveats"]
    assert caveat.startswith("The labels of Ann, Ben are in more than one file")


def test_different_samples_are_compared_where_they_meet_and_all_is_settled(ann, tmp_path):
    own = {"a/2": BEN["a/2"], "c/1": "Time M_flies .", "c/2": "U_Not U_read"}
    ben = write_review(tmp_path / "Ben.jsonl", own, picked={"method": "uncertain"})
    found = summary(ann, ben, "--out", tmp_path / "settle.html")
    assert found["tokens"] == 5 and "only one annotator has labelled are left out: 3" in found["caveats"][0]
    kept, (shown,) = page_data(tmp_path / "settle.html")
    assert [each["labels"] for each in kept] == ["LLML", "LM?LL", "LBLL", "LML"]
    assert (shown["views"], shown["record"]["picked"]) == (
        {"2": "Ann: metaphor. Ben: literal."},
        {"method": "mixed"},
    )


def test_a_majority_is_proposed_but_is_no_label_until_it_is_accepted(ann, ben, tmp_path):
    cy = write_review(tmp_path / "Cy.jsonl", {"a/2": BEN["a/2"]})
    found = summary(ann, ben, cy, "--out", tmp_path / "settle.html")
    assert (found["tokens"], found["kappa_tokens"]) == (13, 5)
    _, shown = page_data(tmp_path / "settle.html")
    assert [(each["marks"], each["labels"]) for each in shown] == [("LMLLL", "LM?LL"), ("L?LL", "L?LL")]
    assert "majority, its mark is already set" in (tmp_path / "settle.html").read_text("utf-8")


def test_files_without_common_ids_are_matched_by_their_words(ann, ben, tmp_path):
    expected = summary(ann, ben)["kappa"]
    assert summary(ann, conll(tmp_path / "ben.conll", BEN.values()))["kappa"] == pytest.approx(expected)
    (tmp_path / "ben.txt").write_text("\n".join(BEN.values()))
    assert summary(tmp_path / "ben.txt", tmp_path / "ben.conll")["kappa"] == 1
    assert summary(tmp_path / "ben.conll", conll(tmp_path / "part.conll", [BEN["a/2"]]))["tokens"] == 5


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"a/1": "Our hope s faded ."}, 'word 2 of sentence 1 of "a" (Our hopes faded .): it is "hopes"'),
        ({"a/1": "Our hopes faded"}, "and missing in"),
        ({"a/3": "Time M_flies ."}, "labels none of the words that the other files label. The first is in"),
        ({"z/1": "Time M_flies ."}, 'it is "Our" in'),
        ({"a/1": "U_Our U_hopes U_faded U_."}, "has no labels"),
    ],
)
def test_files_that_do_not_fit_are_refused_with_the_first_difference(ann, tmp_path, other, message):
    done = run("agree", ann, write_review(tmp_path / "Ben.jsonl", other), exit_code=2)
    assert message in done.stderr and not done.stdout


def test_another_split_is_found_without_ids_too(tmp_path):
    first = conll(tmp_path / "a.conll", ["Hopes M_fade .", "We do n't M_see it ."])
    for name, lines in {"words": ["We don't M_see it ."], "sentences": ["We do n't", "M_see it ."]}.items():
        other = conll(tmp_path / f"{name}.conll", ["Hopes M_fade .", *lines])
        assert "first differ at word" in run("agree", first, other, exit_code=2).stderr


def test_wrong_calls_lose_nothing(ann, ben, tmp_path):
    (page := tmp_path / "settle.html").write_text("mine")
    calls = {
        "two files or more": [ann],
        "given twice": [ann, ann],
        "give the file that it saves": [ann, page],
        "old.htm is a page": [ann, tmp_path / "old.htm"],
        "end it with .html": [ann, ben, "--out", ben, "--overwrite"],
        "Add --overwrite": [ann, ben, "--out", page],
    }
    for message, arguments in calls.items():
        assert message in run("agree", *arguments, exit_code=2).stderr
    assert page.read_text() == "mine"
