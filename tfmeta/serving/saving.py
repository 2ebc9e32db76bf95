"""Writes one version folder: the SavedModel, the request that warms it up, and the model's card."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

import tensorflow as tf
from tensorflow.core.framework.node_def_pb2 import NodeDef
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog

from tfmeta.errors import TfmetaError
from tfmeta.serving.checking import sample_request
from tfmeta.serving.graph import ServingGraph, parameter_name
from tfmeta.serving.signature import SIGNATURE
from tfmeta.tagger import Tagger

# A server has no Python, compiles nothing with XLA unless told to, and may have no GPU.
UNSERVABLE = re.compile("(Eager)?PyFunc.*|Cudnn.*|_?Xla.*|TPU.*")
# The ops of tensorflow-text that splitting words into pieces uses. TF Serving links each of them.
TEXT_OPS = frozenset(("SentencepieceOp", "SentencepieceTokenizeOp"))


def save_version(tagger: Tagger, folder: Path) -> None:
    graph = ServingGraph(tagger.engine)
    # Gradients are of no use to a server, and some refer to tensors inside loops, which cannot be saved.
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    try:
        tf.saved_model.save(graph.root, folder, {SIGNATURE: graph.signature()}, options)
        tidy(folder, graph.inputs)
        write_extras(tagger, folder / "assets.extra")
    except tf.errors.OpError as error:
        raise TfmetaError(f"The export cannot be written in {folder.parent}: {error.message}") from None
    except (AssertionError, TypeError, ValueError) as error:
        if not tagger.recipe.contextual:
            raise
        cause = str(error).strip().partition("\n")[0][:300]
        raise TfmetaError(
            f"The contextual model {tagger.recipe.contextual} cannot be embedded in an export: "
            f"{cause}\nUse `tfmeta tag`, or train without --contextual."
        ) from None


def read_saved_model(folder: Path) -> tuple[SavedModel, list[NodeDef]]:
    saved = SavedModel.FromString((folder / "saved_model.pb").read_bytes())
    graph = saved.meta_graphs[0].graph_def
    return saved, [*graph.node, *(node for function in graph.library.function for node in function.node_def)]


def tidy(folder: Path, names: Iterable[str]) -> None:
    """Give the inputs their own names, and drop the marks of unsaved gradients, which Python warns of."""
    saved, nodes = read_saved_model(folder)
    inputs = saved.meta_graphs[0].signature_def[SIGNATURE].inputs
    for name in names:
        if name not in inputs:
            inputs[name].CopyFrom(inputs[parameter_name(name)])
            del inputs[parameter_name(name)]
    for node in nodes:
        if "_gradient_op_type" in node.attr:
            del node.attr["_gradient_op_type"]
    (folder / "saved_model.pb").write_bytes(saved.SerializeToString(deterministic=True))
    (folder / "fingerprint.pb").unlink(missing_ok=True)  # optional, and of the file as it was


def write_extras(tagger: Tagger, folder: Path) -> None:
    log = PredictionLog()
    log.predict_log.request.model_spec.signature_name = SIGNATURE
    for name, column in sample_request(tagger).items():
        log.predict_log.request.inputs[name].CopyFrom(tf.make_tensor_proto(column))
    folder.mkdir()
    with tf.io.TFRecordWriter(str(folder / "tf_serving_warmup_requests")) as writer:
        writer.write(log.SerializeToString())
    (folder / "card.json").write_text(json.dumps(tagger.card, indent=2) + "\n", encoding="utf-8")


def servable_ops(folder: Path) -> set[str]:
    """Return the ops of an export, and refuse one that a server cannot run. A TF-Hub module may hold any."""
    _, nodes = read_saved_model(folder)
    for node in nodes:
        if node.op in ("Variable", "VariableV2"):
            raise TfmetaError(
                "The contextual model cannot be embedded in an export: it keeps its weights in the reference "
                "variables of TensorFlow 1, which TensorFlow 2 does not save.\n"
                "Use `tfmeta tag`, or train without --contextual."
            )
        if UNSERVABLE.fullmatch(node.op) or "GPU" in node.device.upper():
            raise TfmetaError(
                f"TF Serving cannot run the model's op {node.op} on a CPU, so it is not exported."
            )
        if "_XlaMustCompile" in node.attr and node.attr["_XlaMustCompile"].b:
            raise TfmetaError("The model has a function that needs XLA, which TF Serving leaves off.")
    return {node.op for node in nodes}
