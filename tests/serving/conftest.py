import json
import re
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf.json_format import MessageToDict
from tensorflow_serving.apis.get_model_metadata_pb2 import SignatureDefMap
from tensorflow_serving.apis.model_pb2 import ModelSpec

import tfmeta
from tfmeta.features.encoding import encode_corpora
from tfmeta.network.builder import InputSizes, Network
from tfmeta.recipes import load_recipe
from tfmeta.serving.saving import save_version

ROUTE = re.compile(r"/v1/models/([^/:]+)(?:/versions/\d+|/labels/[^/:]+)?(/metadata|:predict)")


@pytest.fixture(scope="session")
def tagger(demo):
    """It takes every kind of input: tokens, parts of speech, a category and a number."""
    settings = {"pos": "one_hot", "metadata": "l1,text_length", "lstm_units": 8, "embedding_size": 4}
    return tfmeta.train(replace(demo, texts=demo.texts[:12]), **settings, characters=False, epochs=2)


@pytest.fixture(scope="session")
def untrained(tagger, demo):
    """Make a model with random weights, which costs a fraction of training one."""

    def make(preset=None, fields=(), **settings):
        recipe = load_recipe(preset, settings | {"metadata": [field.name for field in fields]})
        encoded = encode_corpora(recipe, [replace(demo, texts=demo.texts[:1])])
        pretrained, widths = encoded.pretrained, encoded.inputs.widths
        codes = {field.name: 0 if field.numeric else 1 + len(field.values) for field in fields}
        network = Network(recipe, InputSizes(widths, codes, pretrained and pretrained.architecture))
        network.set_scales(fields)
        if pretrained:
            network.set_pretrained(pretrained.weights)
        rng, start = np.random.default_rng(0), network.get_weights()
        weights = [
            {
                name: value + rng.normal(0, 0.1, value.shape).astype(np.float32)
                for name, value in start.items()
            }
            for _ in range(recipe.ensemble)
        ]
        parts = {
            "recipe": recipe,
            "widths": widths,
            "fields": fields,
            "pretrained": pretrained,
            "weights": weights,
        }
        no_words = {"words": [], "vectors": np.zeros((1, widths.get("word_vectors", 0)), np.float32)}
        return tfmeta.Tagger(replace(tagger.state, **parts, **no_words, threshold=0.5))

    return make


@pytest.fixture(scope="session")
def served(tagger, tmp_path_factory):
    folder = tmp_path_factory.mktemp("served") / "1"
    save_version(tagger, folder)
    return Served(folder)


class Served:
    """An export behind the rules of TF Serving's api_rest.md, json_tensor.cc and http_rest_api_util.cc."""

    def __init__(self, folder):
        self.folder = folder
        self.session = tf.compat.v1.Session(graph=tf.Graph())
        with self.session.graph.as_default():
            self.signatures = tf.compat.v1.saved_model.load(
                self.session, ["serve"], str(folder)
            ).signature_def
        self.signature = self.signatures["serving_default"]

    def run(self, columns):
        feed = {tensor.name: columns[name] for name, tensor in self.signature.inputs.items()}
        found = self.session.run({name: tensor.name for name, tensor in self.signature.outputs.items()}, feed)
        return {name: array.tolist() for name, array in found.items()}

    def metadata(self, version):
        def as_json(message):
            return MessageToDict(
                message, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
            )

        return {
            "model_spec": as_json(ModelSpec(name="essays", version={"value": version})),
            "metadata": {"signature_def": as_json(SignatureDefMap(signature_def=self.signatures))},
        }

    def predict(self, body):
        inputs = self.signature.inputs
        if ("instances" in body) == ("inputs" in body):
            raise ValueError("One of instances and inputs is needed")
        if rows := body.get("instances"):
            if any(row.keys() != inputs.keys() for row in rows):
                raise ValueError("Each instance must have each input")
            body = {"inputs": {name: [row[name] for row in rows] for name in inputs}}
        for name, tensor in inputs.items():
            if name not in body["inputs"]:
                raise ValueError(f"Missing named input: {name}")
            for value in body["inputs"][name]:
                if not isinstance(value, str if tensor.dtype == tf.string else int | float):
                    raise ValueError(f"{value!r} has the wrong type for {name}")
        outputs = self.run(body["inputs"])
        if rows:
            return {
                "predictions": [
                    dict(zip(outputs, row, strict=True)) for row in zip(*outputs.values(), strict=True)
                ]
            }
        return {"outputs": outputs}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.reply("/metadata", lambda: self.server.model.metadata(self.server.version))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body)
        self.reply(":predict", lambda: self.server.model.predict(body), self.server.fault)

    def reply(self, ending, answer, fault=None):
        self.server.authorization = self.headers["Authorization"]
        route = ROUTE.fullmatch(self.path)
        try:
            if not route or route[2] != ending:
                raise ValueError(f"Malformed request: {self.command} {self.path}")
            unknown = {"error": f"Servable not found for request: Latest({route[1]})"}
            status, reply = (200, answer()) if route[1] == "essays" else (404, unknown)
        except (ValueError, tf.errors.InvalidArgumentError) as error:
            status, reply = 400, {"error": str(error)}
        if fault:
            status, reply = fault(reply)
        if status:
            data = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(data)))
            self.send_header("Location", "/v1/models/essays/versions/1:predict")
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(served):
    """`fault` may turn a prediction's reply into another status and body. With no status, it hangs up."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.model, server.version, server.fault, server.requests = served, 1, None, []
        server.url = f"http://127.0.0.1:{server.server_port}/v1/models/essays"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()
