"""Runs an export as a server does: in a session, with no tfmeta, no Keras and no GPU.

This file is a program. It reads the folder, a request and whether tensorflow-text is needed as a JSON list,
and writes the reply as JSON.
"""

import json
import sys
from typing import Any

import tensorflow as tf


def reply(folder: str, request: dict[str, list]) -> dict[str, Any]:
    config = tf.compat.v1.ConfigProto(device_count={"GPU": 0})
    with tf.compat.v1.Session(graph=tf.Graph(), config=config) as session:
        signature = tf.compat.v1.saved_model.load(session, ["serve"], folder).signature_def["serving_default"]
        outputs = {name: tensor.name for name, tensor in signature.outputs.items()}
        feed = {tensor.name: request[name] for name, tensor in signature.inputs.items()}
        return {name: array.tolist() for name, array in session.run(outputs, feed).items()}


if __name__ == "__main__":
    folder, request, text_ops = json.load(sys.stdin)
    if text_ops:
        import tensorflow_text  # noqa: F401
    try:
        found = reply(folder, request)
    except Exception as error:
        # The caller shows the last line.
        sys.exit(" ".join(f"{type(error).__name__}: {error}".split()))
    assert "tfmeta" not in sys.modules
    json.dump(found, sys.stdout)
