"""Writes one version folder: the SavedModel, the request that warms it up, and the model's card."""

import json
import re
from pathlib import Path

import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog

from tfmeta.errors import TfmetaError
from tfmeta.serving.checking import sample_request
from tfmeta.serving.graph import ServingGraph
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
        write_extras(tagger, folder / "assets.extra")
    except tf.errors.OpError as error:
        raise TfmetaError(f"The export cannot be written in {folder.parent}: {error.message}") from None
    except (AssertionError, TypeError, ValueError) as error:
        if not tagger.recipe.contextual:
            raise
        raise TfmetaError(
            f"The contextual model {tagger.recipe.contextual} cannot be embedded in an export: "
            f"{str(error).strip().partition(chr(10))[0][:300]}\nUse `tfmeta tag`, or train without --contextual."
        ) from None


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
    graph = SavedModel.FromString((folder / "saved_model.pb").read_bytes()).meta_graphs[0].graph_def
    nodes = [*graph.node, *(node for function in graph.library.function for node in function.node_def)]
    for node in nodes:
        if UNSERVABLE.fullmatch(node.op) or "GPU" in node.device.upper():
            raise TfmetaError(
                f"TF Serving cannot run the model's op {node.op} on a CPU, so it is not exported."
            )
        if "_XlaMustCompile" in node.attr and node.attr["_XlaMustCompile"].b:
            raise TfmetaError("The model has a function that needs XLA, which TF Serving leaves off.")
    return {node.op for node in nodes}
