"""Every op that would run on a GPU, against the kernels and refusals in the installed TensorFlow."""

import json
import mmap
import re
import subprocess
import sys
from pathlib import Path

import pytest
import tensorflow as tf
from tensorflow.python.framework import kernels

from tfmeta.recipes import PRESETS, load_recipe

TINY = {"epochs": 1, "fewest_batches": 1, "lstm_units": 2, "transformer_width": 2, "character_filters": 1}
# TensorFlow runs these itself, or replaces them with the ops of their functions.
WITHOUT_KERNELS = {
    "While",
    "StatelessWhile",
    "If",
    "StatelessIf",
    "PartitionedCall",
    "StatefulPartitionedCall",
}


@pytest.fixture(scope="module")
def placed(tmp_path_factory, tiny_bert, tiny_roberta):
    """Each op with its types, and the first command that placed it on the GPU."""
    presets = {}
    for name in PRESETS.keys() - {"kumar-toefl"}:  # which is `kumar` with a layer fewer
        recipe, presets[name] = load_recipe(name), dict(TINY)
        if recipe.pretrained:
            encoder = tiny_roberta if name == "accurate" else tiny_bert
            presets[name] |= {"pretrained": encoder, "pretrained_layers": 1}
        if recipe.contextual:
            presets[name]["contextual"] = tiny_bert
    presets["fast"]["metadata"] = "l1,text_length"
    program = [sys.executable, Path(__file__).with_name("gpu_ops.py"), tmp_path_factory.mktemp("exports")]
    done = subprocess.run([*program, json.dumps(presets)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def refused_ops():
    """Read from the wheel's own messages which ops refuse to run deterministically on a GPU."""
    refusal = re.compile(rb"(?:implementation of|supported for) ([A-Z]\w+?)(?:Op)?\b")
    names = set()
    for path in Path(tf.__file__).parent.glob("libtensorflow*.so*"):
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as library:
            place = 0
            while (place := library.find(b"eterminis", place + 1)) > 0:
                message = library[library.rfind(b"\0", 0, place) : library.find(b"\0", place)]
                names.update(name.decode() for name in refusal.findall(message))
    return names


def has_gpu_kernel(op, types):
    return any(
        kernel.device_type in ("GPU", "DEFAULT")
        and all(
            types[rule.name] in rule.allowed_values.list.type
            for rule in kernel.constraint
            if rule.name in types
        )
        for kernel in kernels.get_registered_kernels_for_op(op).kernel
    )


pytestmark = pytest.mark.skipif(not tf.test.is_built_with_cuda(), reason="this wheel has no GPU kernels")


def test_no_op_refuses_to_run_deterministically(placed):
    refused = refused_ops()
    assert "DenseBincount" in refused and {"MatMul", "UnsortedSegmentSum"} <= {op for op, *_ in placed}
    assert [(op, command) for op, _, command in placed if op.startswith(tuple(refused))] == []


def test_each_op_has_a_gpu_kernel_so_words_are_looked_up_on_the_cpu(placed):
    lacking = [each for each in placed if each[0] not in WITHOUT_KERNELS and not has_gpu_kernel(*each[:2])]
    assert lacking == []
