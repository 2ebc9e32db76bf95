"""A program that prints the ops which each command would place on a GPU. A second logical CPU plays it.

Usage: gpu_ops.py FOLDER '{"PRESET": {"KEY": VALUE}}'
"""

import json
import sys
from contextlib import closing, nullcontext
from dataclasses import replace
from pathlib import Path

import tensorflow as tf
from tensorflow.python.eager import context
from tensorflow.python.framework import op_callbacks

tf.config.set_logical_device_configuration(
    tf.config.list_physical_devices("CPU")[0], [tf.config.LogicalDeviceConfiguration()] * 2
)
tf.config.experimental.enable_op_determinism()

import tfmeta  # noqa: E402
from tfmeta.inference import tensorflow_loop  # noqa: E402
from tfmeta.serving import exporting, standalone  # noqa: E402
from tfmeta.studies import running, worker  # noqa: E402
from tfmeta.training import tensorflow_loop as training_loop  # noqa: E402

GPU = "CPU:1"
found, functions = {}, set()


def add(op, types):
    found.setdefault((op, json.dumps(types, sort_keys=True)), command)


def add_function(name):
    if name in functions:
        return
    functions.add(name)
    for node in context.context().get_function_def(name).node_def:
        if node.device.endswith("CPU:0"):
            continue
        add(node.op, {key: value.type for key, value in node.attr.items() if value.HasField("type")})
        for value in node.attr.values():
            for function in [value.func, *value.list.func]:
                if function.name:
                    add_function(function.name)


def record(op, inputs, attributes, outputs, op_name=None, graph=None):
    if graph is None and context.context().device_name.endswith(GPU):
        op = op.decode() if isinstance(op, bytes) else op
        if context.context().has_function(op):
            add_function(op)
        else:
            pairs = zip(attributes[::2], attributes[1::2], strict=True) if attributes else ()
            add(op, {key: value.as_datatype_enum for key, value in pairs if isinstance(value, tf.DType)})


class InThisProcess:
    def run(self, runs, corpora, notices):
        state = worker.WorkerState()
        state.encode(runs[0], corpora)
        return [(run, state.train(run, None)) for run in runs]

    def close(self):
        pass


running.start_workers = lambda *_: closing(InThisProcess())
exporting.standalone = lambda: nullcontext(lambda folder, request, _: standalone.reply(str(folder), request))
tensorflow_loop.on_gpu = training_loop.on_gpu = lambda: True
demo = tfmeta.read_corpus()
corpus = replace(demo, texts=demo.texts[:4])
op_callbacks.add_op_callback(record)
with tf.device(GPU):
    for preset, settings in json.loads(sys.argv[2]).items():
        command = f"train --preset {preset}"
        tagger = tfmeta.train(corpus, preset=preset, **settings)
        command = f"tag with {preset}"
        tagger.tag("Unheard-of words climbed.", metadata=dict.fromkeys(tagger.recipe.metadata, ""))
        command = f"export of {preset}"
        tfmeta.export(tagger, out=Path(sys.argv[1], preset))
        command = f"cv --preset {preset}"
        tfmeta.cross_validate(corpus, preset=preset, folds=2, compare=False, **settings)
print(json.dumps([[op, json.loads(types), command] for (op, types), command in found.items()]))
