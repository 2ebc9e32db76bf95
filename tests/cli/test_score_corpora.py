"""`score` with a corpus as gold, and tagged files as answers."""

import json
import shutil

import numpy as np
import pytest
from click.testing import CliRunner

import tfmeta
from tfmeta.cli.main import tfmeta as command
from tfmeta.corpus.reading import DEMO

GOLD = """txt_id,sentence_id,sentence_txt
a,1,Our hopes M_faded .
a,2,It ca n't M_sink the plan .
b,1,The boat sank .
b,2,Our hopes M_faded .
"""
REAL = [
    *("vua/vuamc_corpus_train.csv", "vua/vuamc_corpus_test.csv"),
    *("vua-as-published/vuamc_corpus_train.csv", "vua-as-published/vuamc_corpus_test.csv"),
    *(f"vua-gao/VUA_seq_formatted_{part}.csv" for part in ("train", "val", "test")),
    *("vua-gao/VUA_formatted_val.csv", "vua-gao/VUA_formatted_test.csv"),
    *("melbert/VUAall_test.tsv", "melbert/VUAtok_test.tsv", "mohx", "trofi", "lcc/train.csv", "lcc/dev.csv"),
    *("cometa/cometa_train.tsv", "cometa/cometa_test.tsv", "meta4xnli/en_train.tsv", "meta4xnli/en_dev.tsv"),
    "komet",
]


def run(*arguments):
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)


def as_json(*arguments):
    done = run(*arguments, "--json")
    assert done.exit_code == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def model(tmp_path_factory, demo):
    """It marks half of the demo's words, and would mark some punctuation."""
    folder = tmp_path_factory.mktemp("scored") / "model"
    tagger = tfmeta.train(
        epochs=1,
        lstm_units=2,
        embedding_size=2,
        characters=False,
        vectors=(),
        batch_size=512,
        fewest_batches=1,
    )
    tagger.threshold = float(np.median(tagger.probabilities(demo))) + 1e-4
    tagger.save(folder)
    return folder


@pytest.fixture
def same_as_evaluate(model, tmp_path, monkeypatch):
    tagger = tfmeta.load(model)
    monkeypatch.setattr("tfmeta.tagger.load", lambda **_: tagger)  # its graph is traced once

    def check(corpus, files):
        expected = as_json("evaluate", "--data", corpus)
        assert all(0 < track["f1"] < 1 for track in expected["tracks"].values())
        for file, options in files.items():
            assert run("tag", corpus, "--out", tmp_path / file, *options).exit_code == 0
            assert as_json("score", corpus, tmp_path / file) | {"caveats": []} == expected | {"caveats": []}

    return check


def test_every_format_of_tag_scores_as_evaluate(same_as_evaluate):
    files = {f"tagged.{ending}": ["--words", "all"] for ending in ("csv", "jsonl", "conll", "answer")}
    same_as_evaluate(DEMO, files | {"marked.txt": ["--words", "all", "--format", "marked"]})


@pytest.mark.parametrize("corpus", REAL)
def test_tags_answers_score_as_evaluate_on_real_corpora(real_data, same_as_evaluate, corpus):
    same_as_evaluate(real_data / corpus, {"answers.csv": ["--format", "answer"]})


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(**texts):
        for name, text in texts.items():
            (tmp_path / name.replace("_", ".")).write_text(text, "utf-8")

    write(gold_csv=GOLD)
    return write


def counts(result):
    track = result["tracks"]["all_tokens"]
    return track["precision"], track["recall"], track["tokens"]


@pytest.mark.parametrize(
    "answer",
    [
        "Our hopes M_faded. It can't sink the plan.\nThe boat M_sank. Our hopes M_faded.",
        "The boat M_sank .\nOur hopes M_faded .\nit cant sink the plan\n",
        "Our hopes M_faded . It ca n't sink\nthe plan . The boat M_sank .\nOur hopes M_faded .",
    ],
    ids=["prose", "reordered", "other lines"],
)
def test_a_language_models_marks_are_matched_by_their_letters(files, answer):
    files(answer_txt=answer)
    assert counts(as_json("score", "gold.csv", "answer.txt")) == (2 / 3, 2 / 3, 19)


def test_a_changed_sentence_is_refused_or_counts_as_literal(files):
    files(answer_txt="Our hopes M_faded .\nIt wo n't M_sink the plan .\nThe boat sank .\n")
    refused = run("score", "gold.csv", "answer.txt")
    assert refused.exit_code == 2 and "7 of the 19 tokens" in refused.stderr and "a_2_1" in refused.stderr
    assert counts(as_json("score", "gold.csv", "answer.txt", "--allow-missing")) == (1, 2 / 3, 19)


def test_tags_file_in_a_folder_is_scored_by_its_marks_and_not_by_the_labels_in_it(files, tmp_path):
    (tmp_path / "system").mkdir()
    run("tag", "gold.csv", "--threshold", 0, "--words", "all", "--out", "system/tagged.csv")
    scores = counts(as_json("score", "gold.csv", "system"))
    assert scores == counts(as_json("score", "gold.csv", "system/tagged.csv")) and scores[0] < 0.5


def test_gold_lists_beside_an_answer_do_not_label_it(tmp_path):
    shutil.copytree(DEMO, tmp_path / "answer")
    for essay in (tmp_path / "answer" / "essays").iterdir():
        essay.write_text(essay.read_text().replace("M_", ""))
    done = run("score", DEMO, tmp_path / "answer")
    assert done.exit_code == 2 and "no marks or labels" in done.stderr


def test_an_answer_is_scored_on_the_tracks_that_it_completes(tmp_path):
    done = run("score", DEMO, DEMO / "verb_tokens.csv", "--json")
    assert list(json.loads(done.stdout)["tracks"]) == ["verbs"] and "all_pos is not scored" in done.stderr
    verbs = (DEMO / "verb_tokens.csv").read_text().splitlines()
    rows = (DEMO / "all_pos_tokens.csv").read_text().splitlines()
    rows.remove(lost := next(row for row in rows if row not in verbs))
    (tmp_path / "answer.csv").write_text("\n".join(rows))
    done = run("score", DEMO, tmp_path / "answer.csv")
    assert done.exit_code == 2 and lost.rpartition("_")[0] in done.stderr


def test_several_answers_are_seeds_and_lemmas_are_seen_or_unseen(files):
    files(
        one_csv=GOLD,
        two_csv=GOLD.replace("M_sink", "sink"),
        other_csv=GOLD.replace("M_faded", "faded"),
        train_txt="Colours M_fade slowly .\n",
    )
    arguments = "score", "gold.csv", "one.csv", "two.csv", "--against", "other.csv", "--train", "train.txt"
    result = as_json(*arguments)
    track = result["tracks"]["all_tokens"]
    assert (track["f1"], track["recall_sd"]) == pytest.approx((0.9, np.std([1, 2 / 3], ddof=1)))
    assert [seed["file"] for seed in result["seeds"]] == ["one.csv", "two.csv"]
    assert result["comparison"]["difference"] == pytest.approx(0.9 - 0.5)
    lemmas = result["breakdowns"]["all_tokens"]["lemma"]
    assert (lemmas["seen"]["positives"], lemmas["seen"]["recall"], lemmas["unseen"]["recall"]) == (2, 1, 0.5)
    assert "mean of these 2 100.0 ±0.0 83.3 ±23.6 90.0 ±14.1" in " ".join(run(*arguments).stdout.split())
    assert "given twice" in run("score", "gold.csv", "one.csv", "./one.csv").stderr


def test_accents_and_spaces_after_commas_change_nothing(files):
    files(
        gold_txt="The M_caf\u00e9 sank .\n",
        tagged_txt="The M_cafe\u0301 sank .\n",
        rows_csv="id, label\ngold_1_1, 0\ngold_1_2, 1\ngold_1_3, 0\ngold_1_4, 0\n",
    )
    assert counts(as_json("score", "gold.txt", "tagged.txt", "rows.csv")) == (1, 1, 4)


def test_an_answer_that_repeats_the_gold_labels_gets_a_notice(files):
    rows = "".join(f"{line},M_other words\n" for line in GOLD.splitlines()[1:])
    files(both_csv=f"txt_id,sentence_id,sentence_txt,system\n{rows}", own_csv=GOLD.replace("M_sink", "sink"))
    assert "both.csv has exactly the gold labels" in run("score", "gold.csv", "both.csv").stderr
    assert not run("score", "gold.csv", "own.csv").stderr
