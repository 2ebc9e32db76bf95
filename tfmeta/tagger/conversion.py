"""Converts a model's Keras network into the graphs that `lite.py` runs."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import tensorflow as tf
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.tools import flatbuffer_utils

from tfmeta.features.arrays import PIECES
from tfmeta.inference import PRECISIONS
from tfmeta.inference.batching import Batch
from tfmeta.inference.lite import EmptyGraph, named_heads
from tfmeta.inference.steps import batch_predictions
from tfmeta.network.builder import Network
from tfmeta.tagger.engine import Engine
from tfmeta.tagger.folder import ModelState
from tfmeta.tagger.lite import network_signature

# The version of LiteRT's product that scales each column of weights, and each row of inputs as it comes.
PER_COLUMN_PRODUCT = 12
# Smaller products take no time, and decide the outputs.
MIN_8_BIT_OUTPUTS = 128


def shipped_arrays(state: ModelState, pieces: Sequence[str]) -> dict[str, np.ndarray]:
    """Return the arrays of assets/lite.npz. `pieces` are the vocabulary's, in the order of their ids."""
    graphs = empty_graphs(state, PRECISIONS)
    notes: dict[str, Any] = {f"{precision} places": graph.places for precision, graph in graphs.items()}
    notes["signatures"] = [network_signature(each) for each in (state, replace(state, heads=()))]
    notes["pieces"] = list(pieces)
    arrays = {name: np.frombuffer(json.dumps(note).encode(), np.uint8) for name, note in notes.items()}
    return arrays | {precision: graph.content for precision, graph in graphs.items()}


def empty_graphs(state: ModelState, precisions: Sequence[str]) -> dict[str, EmptyGraph]:
    """Convert a single network that reads word pieces and nothing else."""
    (network,) = Engine(state).networks
    weights = network.weights | named_heads(network.heads.weights if network.heads else ())
    rng = np.random.default_rng(0)
    for weight in weights.values():
        weight.assign(rng.standard_normal(weight.shape, np.float32))  # by which it is found in the graph
    graph, values = lite_graph(network), {name: weight.numpy() for name, weight in weights.items()}
    contents = {precision: emptied(graph, values, precision) for precision in precisions}
    return {
        precision: EmptyGraph(np.frombuffer(content, np.uint8).copy(), dict(places(content)))
        for precision, content in contents.items()
    }


def lite_graph(network: Network) -> bytes:
    encoder = network.branches[0].layers["encoder"]
    encoder.for_lite = True

    def predict(inputs: dict[str, tf.Tensor]) -> tf.Tensor:
        slots = dict(inputs)
        # The slots come with their pieces' vectors, so the words serve only to count the tokens.
        word, cells = slots.pop("word"), slots.pop("cells")
        return batch_predictions(network, {PIECES: word}, Batch({"word": word}, word, slots, cells, None))

    kinds = {name: ([None], tf.int32) for name in ("word", "position", "token", "row", "step")}
    kinds |= {"share": ([None], tf.float32), "vector": ([None, encoder.width], tf.float32)}
    kinds |= {"cells": ([None, None], tf.int32)}
    specs = {name: tf.TensorSpec(*kind, name) for name, kind in kinds.items()}
    function, owner = tf.function(predict, autograph=False).get_concrete_function(specs), tf.Module()
    owner.weights = list(function.variables)
    return tf.lite.TFLiteConverter.from_concrete_functions([function], owner).convert()


def emptied(graph: bytes, weights: Mapping[str, np.ndarray], precision: str) -> bytes:
    """Name each weight's tensor after it, and fill it with zeros. LiteRT holds a kernel transposed."""
    model: Any = flatbuffer_utils.convert_bytearray_to_object(bytearray(graph))
    names = {weight.tobytes(): name for name, weight in weights.items()}
    kernels = {weight.T.tobytes(): name for name, weight in weights.items() if weight.ndim == 2}
    (subgraph,) = model.subgraphs
    for tensor in subgraph.tensors:
        buffer = model.buffers[tensor.buffer]
        content = b"" if buffer.data is None else bytes(buffer.data)
        tensor.name = f"{kernels[content]} kernel" if content in kernels else names.get(content, "")
        if tensor.name:
            buffer.data = np.zeros(len(content), np.uint8)
    for operator in subgraph.operators if precision == "int8" else ():
        code = model.operatorCodes[operator.opcodeIndex]
        if code.builtinCode == schema.BuiltinOperator.FULLY_CONNECTED:
            kernel = subgraph.tensors[operator.inputs[1]]
            if (outputs := kernel.shape[0]) >= MIN_8_BIT_OUTPUTS:
                code.version, operator.builtinOptions.asymmetricQuantizeInputs = PER_COLUMN_PRODUCT, True
                kernel.type, kernel.quantization = schema.TensorType.INT8, schema.QuantizationParametersT()
                kernel.quantization.scale, kernel.quantization.zeroPoint = [1.0] * outputs, [0] * outputs
                model.buffers[kernel.buffer].data = np.zeros(np.prod(kernel.shape), np.uint8)
    return bytes(flatbuffer_utils.convert_object_to_bytearray(model))


def places(graph: bytes) -> Iterator[tuple[str, Any]]:
    """Yield the items of `EmptyGraph.places`."""

    def offset(view: np.ndarray) -> int:
        return view.ctypes.data - np.frombuffer(graph, np.uint8).ctypes.data

    model = schema.Model.GetRootAs(graph)
    subgraph = model.Subgraphs(0)
    for tensor in map(subgraph.Tensors, range(subgraph.TensorsLength())):
        if tensor.Name():
            name, _, kernel = tensor.Name().decode().partition(" ")
            is_8_bit = tensor.Type() == schema.TensorType.INT8
            scales = offset(tensor.Quantization().ScaleAsNumpy()) if is_8_bit else 0
            yield name, (offset(model.Buffers(tensor.Buffer()).DataAsNumpy()), scales, bool(kernel))
