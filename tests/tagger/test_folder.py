import errno
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import tfmeta
from tfmeta import TfmetaError
from tfmeta.tagger import folder
from tfmeta.tagger.provenance import find_overlap
from tfmeta.tagger.training import starting_point
from tfmeta.vectors import opening

FIXTURES = Path(__file__).parents[1] / "fixtures"
TEXT, ITALIAN = "We see a lighthouse.", {"l1": "ITA"}


def contents(path):
    return {file: file.read_bytes() for file in path.rglob("*") if file.is_file()}


def probabilities(tagger):
    return tagger.tag(TEXT, metadata=ITALIAN)[0].probabilities


def edit_manifest(model, **changes):
    manifest = json.loads((model / "model.json").read_text())
    (model / "model.json").write_text(json.dumps(manifest | changes))


@pytest.mark.parametrize("version", range(1, folder.FORMAT_VERSION + 1))
def test_folders_of_each_format_version_open_whole(version):
    for name, expected in json.loads((FIXTURES / f"model-v{version}" / "expected.json").read_text()).items():
        contextual = FIXTURES / expected["contextual"] if "contextual" in expected else ""
        tagger = tfmeta.load(FIXTURES / f"model-v{version}" / name, contextual=contextual)
        (sentence,) = tagger.tag(expected["text"], metadata=expected["metadata"])
        np.testing.assert_allclose(sentence.probabilities, expected["probabilities"], atol=1e-4)
        assert tagger.threshold == expected["threshold"]
        assert tagger.card["data"][0]["name"] == "demo" and tagger.card["terms"]


@pytest.mark.parametrize("name", ["model.json", "card.json", "weights.npz", "words.npz", "tables/0"])
@pytest.mark.parametrize("damage", ["cut", "flipped", "missing"])
def test_a_damaged_folder_is_refused(model, name, damage):
    data = bytearray((model / name).read_bytes())
    data[len(data) // 2] ^= 0xFF
    (model / name).write_bytes(data[: len(data) // 2] if damage == "cut" else data)
    if damage == "missing":
        (model / name).unlink()
    with pytest.raises(TfmetaError, match=r"is damaged|needs the vector table \"small.txt\""):
        tfmeta.load(model)


def test_a_table_that_is_swapped_under_an_open_model_is_noticed(model, small_table):
    tagger = tfmeta.load(model)
    assert probabilities(tagger)
    (model / "tables" / "0").write_text(small_table.read_text().replace("-", ""))
    with pytest.raises(TfmetaError, match="changed while it was in use"):
        probabilities(tagger)


def test_going_on_is_gentle_unless_told_otherwise(model):
    tagger = tfmeta.load(model)
    gentle, _ = starting_point(None, {}, tagger)
    assert (tagger.recipe.learning_rate, gentle.learning_rate, gentle.fewest_batches) == (0.004, 0.001, 1)
    assert starting_point(None, {"learning_rate": 0.01}, model)[0].learning_rate == 0.01


def test_a_foreign_or_newer_folder_is_refused(model, tmp_path):
    with pytest.raises(TfmetaError, match="not a tfmeta model"):
        tfmeta.load(tmp_path)
    with pytest.raises(TfmetaError, match="no model at"):
        tfmeta.load(tmp_path / "absent")
    edit_manifest(model, recipe={"later_key": 1})
    with pytest.raises(TfmetaError, match='"later_key", which this tfmeta does not know'):
        tfmeta.load(model)
    edit_manifest(model, format_version=folder.FORMAT_VERSION + 1)
    with pytest.raises(TfmetaError, match="newer tfmeta"):
        tfmeta.load(model)


def test_loading_runs_no_code_from_the_folder(model, hub_module, tmp_path, monkeypatch):
    class Payload:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    monkeypatch.chdir(model)
    shutil.copytree(hub_module, model / "program")
    monkeypatch.setenv("TFMETA_CACHE", str(tmp_path / "empty"))
    edit_manifest(
        model, contextual={"name": "program", "digest": folder.describe_contextual("program").digest}
    )
    shutil.rmtree(tmp_path / "empty")
    with pytest.raises(TfmetaError, match='needs the contextual model "program"'):
        tfmeta.load(model)

    np.savez(model / "weights.npz", weights=np.array([Payload()], object))
    with pytest.raises(TfmetaError, match="is damaged"):
        tfmeta.load(model)
    assert not (tmp_path / "ran").exists()


def test_a_large_table_is_found_in_the_cache_or_through_vectors(
    saved_model, small_table, tmp_path, monkeypatch
):
    monkeypatch.setattr(folder, "MAX_COPIED_TABLE_BYTES", 0)
    monkeypatch.setenv("TFMETA_CACHE", str(tmp_path / "cache"))
    expected = probabilities(tfmeta.load(saved_model))
    tfmeta.load(saved_model).save(tmp_path / "slim")
    assert not (tmp_path / "slim" / "tables").exists()
    assert probabilities(tfmeta.load(tmp_path / "slim")) == expected

    monkeypatch.setenv("TFMETA_CACHE", str(tmp_path / "another machine"))
    with pytest.raises(TfmetaError, match=r'needs the vector table "small.txt"'):
        tfmeta.load(tmp_path / "slim")
    other = tmp_path / "small.txt"
    other.write_text(small_table.read_text().replace("lighthouse", "lighthorse"))
    with pytest.raises(TfmetaError, match="not trained with"):
        tfmeta.load(tmp_path / "slim", [other])
    assert probabilities(tfmeta.load(tmp_path / "slim", [small_table])) == expected


def test_saving_destroys_only_a_model_and_only_when_told(model, tmp_path):
    tagger, before = tfmeta.load(model), contents(tmp_path)
    with pytest.raises(TfmetaError, match="not a tfmeta model"):
        tagger.save(tmp_path, overwrite=True)
    with pytest.raises(TfmetaError, match="--overwrite"):
        tfmeta.train(out=model)
    (model / "notes.txt").write_text("mine")
    with pytest.raises(TfmetaError, match=r"notes\.txt"):
        tagger.save(model, overwrite=True)
    (model / "notes.txt").unlink()
    assert contents(tmp_path) == before
    tagger.save(model, overwrite=True)
    assert contents(tmp_path).keys() == before.keys()
    assert probabilities(tfmeta.load(model)) == probabilities(tagger)


def test_a_full_disk_leaves_the_old_model(model, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    tagger, before = tfmeta.load(model), contents(tmp_path)
    monkeypatch.setattr(shutil, "copyfile", full)
    with pytest.raises(TfmetaError, match="No space left"):
        tagger.save(model, overwrite=True)
    assert contents(tmp_path) == before


def test_a_few_corrections_keep_the_threshold_and_learned_texts_do_not_validate(model, demo):
    start = tfmeta.load(model)
    held = find_overlap(start.state.validated, demo)[1]
    learned = tuple(text for text, validated in zip(demo.texts[:40], held, strict=False) if not validated)
    for texts in (demo.texts[40:41], learned):
        tagger = tfmeta.train(replace(demo, texts=texts), from_model=model, epochs=1, seed=1)
        assert tagger.threshold == start.threshold != 0.5
        assert tagger.card["history"][0]["validation_f1"] is None


def test_another_contextual_model_is_refused(demo, hub_module):
    tagger = tfmeta.train(
        replace(demo, texts=demo.texts[:2]), contextual=hub_module, epochs=1, embedding_size=2
    )
    other = tfmeta.Tagger(replace(tagger.state, probe=[-value for value in tagger.state.probe]))
    with pytest.raises(TfmetaError, match="its outputs differ"):
        other.tag(TEXT)


def test_training_goes_on_from_a_model(model, demo):
    start = tfmeta.load(model)
    texts = tuple(replace(text, metadata={"l1": "FIN"}) for text in demo.texts[40:])
    still = tfmeta.train(replace(demo, texts=texts), from_model=model, learning_rate=1e-12, epochs=1)
    np.testing.assert_allclose(probabilities(still), probabilities(start), atol=1e-5)
    assert still.state.fields[0].values == ("ara", "ita", "jpn", "fin")
    assert still.card["continues"] == start.card

    bare = tuple(replace(text, metadata={}) for text in texts)
    moved = tfmeta.train(replace(demo, texts=bare), from_model=model, epochs=1, out=model, overwrite=True)
    assert probabilities(tfmeta.load(model)) == probabilities(moved) != probabilities(start)
    with pytest.raises(TfmetaError, match="lstm_units = 16"):
        tfmeta.train(from_model=model, lstm_units=9)


def test_a_model_keeps_its_own_copy_of_the_bundled_table(demo, tmp_path, monkeypatch):
    tagger = tfmeta.train(replace(demo, texts=demo.texts[:2]), epochs=1, lstm_units=2, out=tmp_path / "model")
    expected = tagger.tag(TEXT)
    monkeypatch.setattr(opening, "_BUNDLED_FILE", tmp_path / "gone")
    assert tfmeta.load(tmp_path / "model").tag(TEXT) == expected
    assert (
        tfmeta.train(replace(demo, texts=demo.texts[2:3]), from_model=tmp_path / "model", epochs=1).tag(TEXT)
        != expected
    )


@pytest.mark.parametrize(
    "changes", [{"threshold": 50}, {"widths": {"word_vectors": 5}}, {"tables": []}, {"fields": []}]
)
def test_parts_that_do_not_fit_are_refused(model, changes):
    edit_manifest(model, **changes)
    with pytest.raises(TfmetaError, match="is damaged"):
        tfmeta.load(model).tag(TEXT, metadata=ITALIAN)


@pytest.mark.parametrize("name", ["words.npz", "weights.npz", "card.json"])
def test_a_file_of_another_model_is_refused(model, name):
    shutil.copy(FIXTURES / "model-v1" / "spelled" / name, model)
    if name == "card.json":
        (model / name).write_text("[]")
    with pytest.raises(TfmetaError, match="is damaged"):
        tfmeta.load(model).tag(TEXT, metadata=ITALIAN)
