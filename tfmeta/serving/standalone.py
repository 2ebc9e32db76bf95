"""Runs exports as a server does: in a session, with no tfmeta, no Keras and no GPU.

This file is a program. It reads JSON: whether tensorflow-text is needed, and `{folder: [request, ...]}`.
It writes `{folder: [reply, ...]}`.
"""

import json
import sys
from typing import Any

import tensorflow as tf


def replies(folder: str, requests: list[dict[str, list]]) -> list[dict[str, Any]]:
    config = tf.compat.v1.ConfigProto(device_count={"GPU": 0})
    with tf.compat.v1.Session(graph=tf.Graph(), config=config) as session:
        signature = tf.compat.v1.saved_model.load(session, ["serve"], folder).signature_def["serving_default"]
        outputs = {name: tensor.name for name, tensor in signature.outputs.items()}
        feeds = (
            {tensor.name: request[name] for name, tensor in signature.inputs.items()} for request in requests
        )
        return [
            {name: array.tolist() for name, array in session.run(outputs, feed).items()} for feed in feeds
        ]


if __name__ == "__main__":
    text_ops, asked = json.load(sys.stdin)
    if text_ops:
        import tensorflow_text  # noqa: F401
    try:
        found = {folder: replies(folder, requests) for folder, requests in asked.items()}
    except Exception as error:
        # The caller shows the last line.
        sys.exit(" ".join(f"{type(error).__name__}: {error}".split()))
    assert "tfmeta" not in sys.modules
    json.dump(found, sys.stdout)
