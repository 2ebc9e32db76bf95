from dataclasses import replace

import numpy as np
import pytest

import tfmeta
from tfmeta.errors import TfmetaError
from tfmeta.features.misspelling import misspelled
from tfmeta.tagger.distillation import read_unlabelled
from tfmeta.tagger.provenance import fingerprints

SMALL = {"lstm_units": 16, "characters": False, "input_dropout": 0, "similarity": False}


def prose(texts):
    return "\n\n".join(" ".join(sentence.words) for text in texts for sentence in text.sentences)


@pytest.fixture(scope="module")
def teacher(tmp_path_factory, demo):
    folder = tmp_path_factory.mktemp("teacher") / "model"
    tfmeta.train(demo, out=folder, **SMALL, epochs=6, refit_share=0, metadata="l1")
    return folder


def test_a_student_learns_its_teacher_on_unlabelled_text(teacher, demo, tmp_path):
    labelled, rest = replace(demo, texts=demo.texts[:2]), replace(demo, texts=demo.texts[2:])
    (tmp_path / "text.txt").write_text(prose(rest.texts))
    distilled = {"teacher": teacher, "unlabelled": tmp_path / "text.txt", "metaphor_weight": 1}
    student = tfmeta.train(labelled, out=tmp_path / "student", **SMALL, **distilled, epochs=6)

    wanted = tfmeta.load(teacher).probabilities(rest)
    assert np.corrcoef(student.probabilities(rest), wanted)[0, 1] > 0.9
    assert [entry["use"] for entry in student.card["data"]] == ["training", "distillation"]
    assert student.card["teacher"]["data"][0]["name"] == "demo"
    assert "52 of the 52 texts" in student.evaluate(rest).caveats[-1]
    assert str(tmp_path.parent) not in (tmp_path / "student" / "model.json").read_text()


def test_the_texts_that_validated_the_teacher_validate_its_student_at_any_seed(teacher, demo):
    held = tfmeta.load(teacher).state.validated
    student = tfmeta.train(demo, teacher=teacher, seed=1, **SMALL, epochs=1)
    assert len(held) and student.state.validated.tolist() == held.tolist()


def test_unlabelled_text_brings_no_label_and_no_labelled_sentence(demo, tmp_path):
    (tmp_path / "text.txt").write_text(
        prose(demo.texts[:4]).replace(" the ", " M_the ").replace("\n\n", "\n")
    )
    labelled = replace(demo, texts=demo.texts[:2])
    corpus = read_unlabelled([tmp_path / "text.txt"], [labelled])
    assert set(corpus.labels) == {-1}
    expected = fingerprints(replace(demo, texts=demo.texts[2:4]).sentences)
    assert fingerprints(corpus.sentences).tolist() == expected.tolist()


def test_unlabelled_text_with_nothing_new_is_refused(demo, tmp_path):
    (tmp_path / "text.txt").write_text(prose(demo.texts[:1]))
    with pytest.raises(TfmetaError, match="no sentence that"):
        read_unlabelled([str(tmp_path / "text.txt")], [demo])


def test_unlabelled_text_without_a_teacher_is_refused(tmp_path):
    with pytest.raises(TfmetaError, match="teacher=MODEL"):
        tfmeta.train(unlabelled=tmp_path)


def test_spelling_noise_changes_its_share_of_words_by_one_slip(demo):
    pairs = list(zip(demo.words, misspelled(demo, 0.2, np.random.default_rng(0)).words, strict=True))
    changed = [(right, wrong) for right, wrong in pairs if right != wrong]
    assert len(changed) / sum(len(word) > 1 and word.isalpha() for word in demo.words) == pytest.approx(
        0.2, abs=0.02
    )
    assert all(a[0] == b[0] and abs(len(a) - len(b)) <= 1 and b.isalpha() for a, b in changed)
