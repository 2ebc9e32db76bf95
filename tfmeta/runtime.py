"""Starts TensorFlow quietly, on the processors that this process should use."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version


@contextmanager
def _stderr_closed() -> Iterator[None]:
    """TensorFlow's C++ code logs while it loads, before any log level applies."""
    sys.stderr.flush()
    saved = os.dup(2)
    try:
        with open(os.devnull, "w") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), 2)
            yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


def start_tensorflow(threads: int | None = None, gpu: int | None = None) -> None:
    """Import TensorFlow, with all cores and GPUs unless told. If it is imported already, do nothing."""
    if "tensorflow" in sys.modules:
        return
    os.environ["KERAS_BACKEND"] = "tensorflow"
    # A process that has imported TensorFlow hands 1 down to its children, so that is not the user's wish.
    if os.environ.get("TF_CPP_MIN_LOG_LEVEL", "1") == "1":
        os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    # Off by default on some processors, where it still halves the time of small batched products.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    with _stderr_closed():
        import tensorflow as tf

        tf.get_logger().setLevel("ERROR")
        # Fusing ops makes oneDNN compile and keep a kernel for each shape, and every batch has its own.
        tf.config.optimizer.set_experimental_options({"remapping": False})
        if threads:
            tf.config.threading.set_intra_op_parallelism_threads(threads)
            tf.config.threading.set_inter_op_parallelism_threads(threads)
        gpus = tf.config.list_physical_devices("GPU")
        if gpus:
            tf.config.experimental.enable_op_determinism()
        if gpus and gpu is not None:
            tf.config.set_visible_devices(gpus[gpu % len(gpus)], "GPU")
        tf.config.list_logical_devices()


def versions() -> dict[str, str]:
    """Return the versions that a model's numbers depend on."""
    return {name: version(name) for name in ("tfmeta", "tensorflow", "keras", "numpy")}


def visible_gpus() -> int:
    """Count the GPUs that TensorFlow would see, without importing it."""
    if not shutil.which("nvidia-smi"):
        return 0
    listing = subprocess.run(["nvidia-smi", "--list-gpus"], capture_output=True, text=True).stdout
    installed = sum(line.startswith("GPU ") for line in listing.splitlines())
    chosen = os.environ.get("CUDA_VISIBLE_DEVICES")
    if chosen is None:
        return installed
    return min(installed, sum(name.strip() not in ("", "-1") for name in chosen.split(",")))
