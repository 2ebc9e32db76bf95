import json
import shutil
import signal
import subprocess
import sys
from dataclasses import replace

import pytest
import tensorflow as tf
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog

import tfmeta
from tfmeta import TfmetaError
from tfmeta.features.fields import Field
from tfmeta.serving import saving
from tfmeta.serving.base_path import next_version, read_config

KILLED_WHILE_SAVING = """
import os, shutil, signal, sys, types, tfmeta
from tfmeta.serving import exporting

def save_version(tagger, folder):
    shutil.copy(sys.argv[3], folder)
    os.kill(os.getpid(), signal.SIGKILL)

exporting.start_tensorflow = lambda: None
sys.modules["tfmeta.serving.saving"] = types.SimpleNamespace(
    TEXT_OPS=None, save_version=save_version, servable_ops=None
)
tfmeta.export(sys.argv[1], out=sys.argv[2])
"""


def publish(folder):
    with next_version(folder) as (draft, version):
        (draft / "saved_model.pb").write_text(version.name)


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def listed(base):
    return {entry.name: entry for entry in read_config(base / "models.config")[0].model_config_list.config}


def test_a_killed_export_leaves_no_version_and_the_next_one_publishes(tagger, served, cli, tmp_path):
    model, out = tmp_path / "model", tmp_path / "base" / "essays"
    tagger.save(model)
    earlier = files(shutil.copytree(served.folder, out / "9"))
    killed = subprocess.run([sys.executable, "-c", KILLED_WHILE_SAVING, model, out, out / "9/saved_model.pb"])
    assert killed.returncode == -signal.SIGKILL
    assert sorted(path.name for path in out.iterdir()) == [".draft", "9"]

    result = cli("export", "--model", model, "--out", out)
    assert (result.returncode, result.stdout, result.stderr) == (0, f"Exported {out / '10'}.\n", "")
    assert sorted(path.name for path in out.iterdir()) == ["10", "9"] and files(out / "9") == earlier
    assert listed(out.parent)["essays"].base_path == "/models/essays"
    assert json.loads((out / "10/assets.extra/card.json").read_text()).keys() == tagger.card.keys()


def test_the_warm_up_request_runs(served):
    (record,) = tf.data.TFRecordDataset(str(served.folder / "assets.extra/tf_serving_warmup_requests"))
    request = PredictionLog.FromString(record.numpy()).predict_log.request
    inputs = served.signatures[request.model_spec.signature_name].inputs
    assert {name: tensor.dtype for name, tensor in request.inputs.items()} == {
        name: tensor.dtype for name, tensor in inputs.items()
    }
    assert served.run({name: tf.make_ndarray(tensor) for name, tensor in request.inputs.items()})["length"][0]


def test_an_export_that_differs_from_the_tagger_is_not_published(tagger, served, tmp_path, monkeypatch):
    weights = [{name: value * 1.1 for name, value in own.items()} for own in tagger.state.weights]
    monkeypatch.setattr(
        saving, "save_version", lambda _, draft: shutil.copytree(served.folder, draft, dirs_exist_ok=True)
    )
    with pytest.raises(TfmetaError, match="differ from the model's"):
        tfmeta.export(tfmeta.Tagger(replace(tagger.state, weights=weights)), out=tmp_path / "essays")
    assert list(tmp_path.glob("[!.]*")) == []


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (tf.function(lambda x: tf.py_function(abs, [x], tf.float32)), "EagerPyFunc"),
        (tf.function(lambda x: x * 2, jit_compile=True), "XLA"),
    ],
)
def test_what_a_server_cannot_run_is_refused(tmp_path, function, cause):
    tf.saved_model.save(tf.Module(), tmp_path, function.get_concrete_function(tf.TensorSpec([None])))
    with pytest.raises(TfmetaError, match=cause):
        saving.servable_ops(tmp_path)


def test_a_module_with_reference_variables_is_refused(untrained, tmp_path):
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        inputs = {"tokens": v1.placeholder(tf.string, [None, None]), "sequence_len": v1.placeholder(tf.int32)}
        table = v1.get_variable("table", [9, 4], use_resource=False)
        outputs = {"elmo": tf.gather(table, tf.strings.to_hash_bucket_fast(inputs["tokens"], 9))}
        session.run(table.initializer)
        builder = v1.saved_model.Builder(str(tmp_path / "elmo"))
        signatures = {"tokens": v1.saved_model.predict_signature_def(inputs, outputs)}
        builder.add_meta_graph_and_variables(session, [], signatures)
        builder.save()
    model = untrained(contextual=str(tmp_path / "elmo"), lstm_units=2, embedding_size=1)
    with pytest.raises(TfmetaError, match="reference variables"):
        tfmeta.export(model, out=tmp_path / "essays")
    assert not (tmp_path / "essays").exists()


def test_the_configuration_follows_the_folders_and_keeps_edits(tmp_path):
    (tmp_path / "models.config").write_text(
        'model_config_list {  # ours\n config { name: "far" base_path: "/else#where" }\n'
        ' config { name: "a" base_path: "/models/a" model_version_policy { all {} } } }'
    )
    for name in "aabc":
        publish(tmp_path / name)
    assert list(listed(tmp_path)) == ["far", "a", "b", "c"]
    shutil.rmtree(tmp_path / "b")
    publish(tmp_path / "a")
    assert list(listed(tmp_path)) == ["far", "a", "c"]
    assert listed(tmp_path)["a"].model_version_policy.HasField("all")
    assert read_config(tmp_path / "models.config")[1] == ["# ours"]
    assert [(tmp_path / "a" / name / "saved_model.pb").read_text() for name in "123"] == list("123")


@pytest.mark.parametrize(
    ("out", "change", "cause"),
    [
        ("essays/1", {}, "cannot name a served model"),
        ("my essays", {}, "cannot name a served model"),
        ("broken", {}, "something other than exports"),
        ("broken/essays", {}, "not a configuration"),
        ("essays", {"fields": [Field("pos", False)]}, 'field "pos" cannot name an input'),
        (
            "essays",
            {"recipe": {"contextual": "hf://some/encoder", "contextual_loader": "keras-hub"}},
            "cannot be embedded",
        ),
    ],
)
def test_a_wrong_call_changes_nothing(tagger, tmp_path, out, change, cause):
    (tmp_path / "broken").mkdir()
    (tmp_path / "broken/models.config").write_text("models {")
    before = files(tmp_path)
    contents = replace(tagger.state, **change | {"recipe": tagger.recipe.override(change.get("recipe", {}))})
    with pytest.raises(TfmetaError, match=cause):
        tfmeta.export(tfmeta.Tagger(contents), out=tmp_path / out)
    assert files(tmp_path) == before
