"""Placement on GPUs, with stand-ins for the hardware."""

import json
import logging
import os
import shutil
import subprocess
import sys

import pytest

from tfmeta import runtime

# Two logical processors play the GPUs. All that follows the choice of one is real.
ON_LOGICAL_DEVICES = """
import json, numpy as np, tensorflow as tf
tf.config.set_logical_device_configuration(
    tf.config.list_physical_devices("CPU")[0], [tf.config.LogicalDeviceConfiguration()] * 2
)
devices, shown = tf.config.list_logical_devices("CPU"), []
tf.config.list_physical_devices = lambda kind: devices
tf.config.set_visible_devices = lambda device, kind: shown.append(device)
tf.config.experimental.get_device_details = lambda device: {"device_name": "Stand-in"}

from tfmeta.corpus import read_corpus
from tfmeta.features.encoding import encode_corpora
from tfmeta.recipes import load_recipe
from tfmeta.runtime import claim_gpu
from tfmeta.training.learner import Learner

names = [claim_gpu(place) for place in (0, 2, 3)]
recipe = load_recipe("fast", {"epochs": 1, "lstm_units": 4, "fewest_batches": 2, "validation_share": 0})
with tf.device(shown[-1]):
    learner = Learner(recipe, encode_corpora(recipe, [read_corpus()]))
    first, second = (learner.predict(np.arange(9), learner.fit([np.arange(40)], seed=0)) for _ in range(2))
weights = learner.trainers[0].network.weights.values()
try:
    tf.timestamp()
    deterministic = False
except tf.errors.FailedPreconditionError:
    deterministic = True
print(json.dumps({
    "names": names,
    "weights": list({weight.value.device[-5:] for weight in weights}),
    "repeats": deterministic and np.array_equal(first, second),
}))
"""


def test_a_model_trains_repeatably_on_the_device_that_was_claimed():
    done = subprocess.run([sys.executable, "-c", ON_LOGICAL_DEVICES], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == {
        "names": ["GPU 0 (Stand-in)", "GPU 0 (Stand-in)", "GPU 1 (Stand-in)"],
        "weights": ["CPU:1"],
        "repeats": True,
    }


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Give new processes NVIDIA's driver, and a TensorFlow that finds some GPUs."""

    def install(gpus):
        (tmp_path / "nvidia-smi").touch(0o755)
        (tmp_path / "keras.py").touch()
        (tmp_path / "tensorflow.py").write_text(
            "import os\n"
            "from unittest.mock import Mock\n"
            "config, get_logger = Mock(), Mock()\n"
            f"config.list_physical_devices.return_value = list(range({gpus}))\n"
            "config.experimental.get_device_details = lambda gpu: {'device_name': f'Model {gpu}'}\n"
            "growth = os.environ.get('TF_FORCE_GPU_ALLOW_GROWTH')\n"
        )
        monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
        monkeypatch.setenv("PYTHONPATH", str(tmp_path))
        for name in ("CUDA_VISIBLE_DEVICES", "TF_FORCE_GPU_ALLOW_GROWTH"):
            monkeypatch.delenv(name, raising=False)

    return install


@pytest.mark.parametrize(("gpus", "notices"), [(0, []), (2, [(logging.INFO, "Using GPU 1 (Model 1).")])])
def test_a_worker_names_its_gpu_and_takes_memory_as_needed(machine, gpus, notices):
    machine(gpus)
    program = (
        "from tfmeta.studies.worker import WorkerState\n"
        "started = WorkerState(1).started\n"
        "import tensorflow\n"
        "print([started.failure, started.notices, tensorflow.growth])"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed.strip() == str([None, notices, "true"])


@pytest.mark.parametrize("gpus", [0, 3])
def test_only_gpus_that_tensorflow_can_use_count(machine, gpus, monkeypatch):
    machine(gpus)
    notices = []
    monkeypatch.setattr(logging.getLogger("tfmeta.runtime"), "info", notices.append)
    assert runtime.visible_gpus() == gpus
    assert [".[gpu]" in notice for notice in notices] == [True] * (gpus == 0)


def test_without_a_driver_nothing_is_started_to_count(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delattr(runtime, "subprocess")
    assert runtime.visible_gpus() == 0


@pytest.mark.parametrize(
    ("file", "changes"), [("corpus/pos.py", True), ("recipes/recipe.py", True), ("cli/cv.py", False)]
)
def test_runs_are_named_after_all_code_that_can_change_them(file, changes, tmp_path, monkeypatch):
    shutil.copytree(runtime.PACKAGE, tmp_path / "tfmeta", ignore=shutil.ignore_patterns("assets", "*.pyc"))
    monkeypatch.setattr(runtime, "PACKAGE", tmp_path / "tfmeta")
    monkeypatch.setattr(runtime, "_code_digest", runtime._code_digest.__wrapped__)
    before = runtime.versions()
    with (tmp_path / "tfmeta" / file).open("a") as source:
        source.write("changed = True\n")
    assert (runtime.versions() != before) == changes
