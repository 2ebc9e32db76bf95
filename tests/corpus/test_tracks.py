import json

import pytest

from tfmeta.corpus import labelled_subset, read_corpus
from tfmeta.corpus.metadata import field_values
from tfmeta.corpus.token_lists import read_labels, token_id
from tfmeta.errors import TfmetaError

HEADER = "txt_id,sentence_id,sentence_txt\n"


def listed(corpus):
    return {
        name: [w for w, on in zip(corpus.words, mask, strict=True) if on]
        for name, mask in corpus.tracks.items()
    }


@pytest.fixture
def marked(write):
    return write("train.csv", HEADER + "my_a,1,Hope M_died M_in May\n")


@pytest.fixture
def unmarked(write):
    return write("test.csv", HEADER + "b,4a,Prices climbed in May\n")


def test_lists_are_matched_to_corpora_by_their_ids(marked, unmarked, write, shown):
    write("all_pos_tokens.csv", "my_a_1_1,0\nmy_a_1_2,1\n")
    write("verb_tokens_test.csv", "b_4a_2\n")
    write("verb_tokens.csv", "id,label\nb_4a_2,1\n")
    write("verb_tokens_answer.csv", "b_4a_2,0\n")
    train, test = read_corpus(marked), read_corpus(unmarked)
    assert (listed(train), shown(train)) == ({"all_pos": ["Hope", "died"]}, ["my_a/1: Hope died* in* May"])
    assert (listed(test), shown(test)) == ({"verbs": ["climbed"]}, ["b/4a: Prices? climbed* in? May?"])


def test_a_corpus_without_marks_or_gold_is_unlabelled(unmarked, write):
    write("verb_tokens.csv", "b_4a_2\n")
    with pytest.raises(TfmetaError, match=r"test\.csv is unlabelled"):
        labelled_subset(read_corpus(unmarked))


def test_a_track_without_gold_is_not_scored(unmarked, write):
    write("all_pos_tokens.csv", "b_4a_1\nb_4a_2\n")
    corpus = read_corpus(unmarked, tokens={"verbs": write("mine.txt", "b_4a_2,0\n")})
    assert (list(corpus.tracks), list(labelled_subset(corpus).tracks)) == (["all_pos", "verbs"], ["verbs"])


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("my_a_1_5,0\n", "has the words 1 to 4"),
        ("my_a_1_0,0\n", "has the words 1 to 4"),
        ("my_a_1_2,0\n", "its label is 0, and 'died' already has 1"),
        ("my_a_1_1_Cats,0\n", "that word is 'Hope', not 'Cats'"),
        ("my_a_1_1,0\nmy_a_1_1,0\n", "line 2 repeats the id my_a_1_1"),
        ("my_a_9_1,0\n", "none of the sentences"),
        ("z_1_1,0\n", "names no text of this corpus"),
    ],
)
def test_a_list_that_does_not_fit_is_refused(rows, cause, marked, write):
    with pytest.raises(TfmetaError, match=cause):
        read_corpus(marked, tokens={"verbs": write("list.csv", rows)})


def test_rival_gold_lists_need_a_choice(unmarked, write):
    write("verb_tokens.csv", "b_4a_2,1\n")
    other = write("verb_tokens_old.csv", "b_4a_2,0\n")
    with pytest.raises(TfmetaError, match="Choose one with --tokens verbs=FILE"):
        read_corpus(unmarked)
    assert read_corpus(unmarked, tokens={"verbs": other}).labels[1] == 0


def test_labels_are_keyed_by_three_part_ids(write):
    path = write("gold.csv", 'id;label\r\n7_1_2_died;1\r\n7_1_3_1990;0\r\n"7_2_1_a_b";0\r\n')
    assert read_labels(path) == {token_id("7", "1", 1): 1, "7_1_3": 0, "7_2_1": 0}
    with pytest.raises(TfmetaError, match="no labels"):
        read_labels(write("list.csv", "7_1_2\n"))


def test_the_unannotated_stretch_is_left_out(write, caplog):
    rows = "".join(f"b1g-fragment02,{number},Hope M_died\n" for number in (765, 766, "900a", 1484, 1485))
    corpus = read_corpus(write("train.csv", HEADER + rows + "other,800,Cats sit\n"))
    with caplog.at_level("INFO", "tfmeta"):
        kept = labelled_subset(corpus)
    assert [sentence.id for sentence in kept.sentences] == ["765", "1485", "800"]
    assert "Left out 3 sentences (6 tokens)" in caplog.text
    assert field_values(kept, "text_length") == ["10", "2"]
    assert labelled_subset(corpus, keep_unannotated=True) == corpus


@pytest.fixture
def toefl(write, tmp_path):
    write("toefl_sharedtask_dataset/essays/11.txt", "Cats sit.\nMy hope M_died .\n")
    write("toefl_sharedtask_evaluation_kit/essays/22.txt", "Prices climbed, fast\n")
    write("toefl_sharedtask_evaluation_kit/toefl_all_pos_test_tokens.csv", "22_1_1_Prices\n22_1_3_fast\n")
    write("toefl_sharedtask_evaluation_kit/toefl_verb_test_tokens.csv", '"22_1_2_climbed,"\n')
    return tmp_path


def features(*rows):
    return "".join(
        json.dumps({"id": key, "y": y, "x": {"stanford_postag": tag}}) + "\n" for key, y, tag in rows
    )


@pytest.mark.parametrize("inner", ["", "features/"])
def test_toefl_training_lists_come_from_the_skll_files(inner, toefl, write):
    essays, skll = toefl / "toefl_sharedtask_dataset", f"toefl_skll_train_features/{inner}"
    write(f"{skll}all_pos/P.jsonlines", features(("11_2_2_hope", 0, "NN"), ("11_2_3_died", 1, "VBD")))
    assert listed(read_corpus(essays)) == {"all_pos": ["hope", "died"], "verbs": ["died"]}
    write(f"{skll}verbs/P.jsonlines", features(("11_1_2_sit.", 0, "VB")))
    assert listed(read_corpus(essays / "essays"))["verbs"] == ["sit."]


def test_toefl_training_essays_without_the_skll_files(toefl, write):
    write("toefl_sharedtask_dataset/essays/11.txt", "Cats sit .\nMy hope M_died .\n")
    assert read_corpus(toefl / "toefl_sharedtask_dataset").tracks["all_tokens"].sum() == 7


def test_toefl_evaluation_kit(toefl, write, shown):
    kit = toefl / "toefl_sharedtask_evaluation_kit"
    assert listed(read_corpus(kit)) == {"all_pos": ["Prices", "fast"], "verbs": ["climbed,"]}
    write(kit / "essays_with_labels/22.txt", "Prices M_climbed, fast\n")
    assert shown(read_corpus(kit)) == ["22/1: Prices climbed,* fast"]
    assert shown(read_corpus(kit / "essays")) == ["22/1: Prices? climbed,? fast?"]


def test_toefl_training_and_test_essays_are_never_merged(toefl):
    with pytest.raises(TfmetaError, match="more than one corpus"):
        read_corpus(toefl)


def test_the_demo_says_what_it_is():
    demo = read_corpus()
    assert list(demo.tracks) == ["all_pos", "verbs"]
    assert all(field_values(demo, "prompt"))
    assert "synthetic and model-labelled" in demo.caveats[0]
