"""Runs a plan under TensorFlow: one graph, whatever the number and shapes of the batches."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tfmeta.errors import TfmetaError
from tfmeta.network.builder import Network
from tfmeta.network.gathering import Tensor
from tfmeta.training.batching import Plan
from tfmeta.training.steps import batch_at, batch_loss, batch_probabilities
from tfmeta.training.updaters import Updater

Arrays = Mapping[str, Tensor]
# Python sees Ctrl-C only between calls.
BATCHES_PER_CALL, PRETRAINED_BATCHES_PER_CALL = 64, 1
# Compiling takes longer than it saves on weights that are smaller than this on average.
LEAST_COMPILED_SIZE = 2**14
COMPILES_EACH_SHAPE = False


def on_gpu() -> bool:
    return bool(tf.config.list_logical_devices("GPU"))


def uses_cudnn() -> bool:
    """Our own recurrence is not compiled here, and would launch dozens of kernels at each step."""
    return on_gpu()


def has_bfloat16() -> bool:
    if gpus := tf.config.get_visible_devices("GPU"):
        return tf.config.experimental.get_device_details(gpus[0]).get("compute_capability", (0,)) >= (8,)
    processor = Path("/proc/cpuinfo")
    return processor.exists() and "_bf16" in processor.read_text()


class TracedOnce:
    """A function of corpus arrays and a plan, traced on its first call for arrays of any length."""

    def __init__(self, function: Callable[[Arrays, Plan], Tensor]) -> None:
        self.function = function
        self.traced: Any = None

    def __call__(self, arrays: Arrays, plan: Plan) -> np.ndarray:
        def any_length(array: Tensor) -> tf.TensorSpec:
            return tf.TensorSpec([None, *array.shape[1:]], array.dtype)

        if self.traced is None:
            signature = keras.tree.map_structure(any_length, (arrays, plan))
            self.traced = tf.function(self.function, input_signature=signature, autograph=False)
        try:
            return self.traced(arrays, plan).numpy()
        except tf.errors.ResourceExhaustedError:
            raise TfmetaError(
                "Memory ran out. Try a smaller --set batch_size, or shorter sentences."
            ) from None


def over_batches(plan: Plan, step: Callable[[Tensor, Any], Any], start: Any) -> Any:
    count = tf.shape(plan.bounds)[0]
    return tf.while_loop(
        lambda index, _: index < count,
        lambda index, carried: (index + 1, step(index, carried)),
        (0, start),
        parallel_iterations=1,
    )[1]


def prediction_loop(network: Network) -> Callable[[Arrays, Plan], np.ndarray]:
    def predict(arrays: Arrays, plan: Plan) -> Tensor:
        def step(index: Tensor, results: tf.TensorArray) -> tf.TensorArray:
            return results.write(index, batch_probabilities(network, arrays, batch_at(tf, plan, index)))

        results = tf.TensorArray(
            tf.float32, tf.shape(plan.bounds)[0], infer_shape=False, element_shape=[None]
        )
        return over_batches(plan, step, results).concat()

    return TracedOnce(predict)


def merged(gradient: Tensor) -> Tensor:
    """Name each row of a sparse gradient once. Threads would add to a repeated one in any order."""
    if not isinstance(gradient, tf.IndexedSlices):
        return gradient
    rows, places = tf.unique(gradient.indices)
    sums = tf.math.unsorted_segment_sum(gradient.values, places, tf.size(rows))
    return tf.IndexedSlices(sums, rows, gradient.dense_shape)


def training_loop(
    network: Network, updaters: list[Updater], fixed_steps: int, precision: str
) -> Callable[[Arrays, Plan], np.ndarray]:

    def update(updater: Updater) -> Callable[[list[Tensor], Tensor], None]:
        def apply(gradients: list[Tensor], rate: Tensor) -> None:
            updater.optimizer.learning_rate = rate
            updater.optimizer.apply(list(map(merged, gradients)), updater.weights)

        if (
            updater.sparse
            or np.mean([np.prod(weight.shape) for weight in updater.weights]) < LEAST_COMPILED_SIZE
        ):
            return apply
        # Compiled, an update is one pass over the weights instead of a dozen.
        return tf.function(apply, jit_compile=True, autograph=False)

    updates = [update(updater) for updater in updaters]

    def train(arrays: Arrays, plan: Plan) -> Tensor:
        def step(index: Tensor, total: Tensor) -> Tensor:
            with tf.GradientTape() as tape:
                loss = batch_loss(network, arrays, batch_at(tf, plan, index, fixed_steps), precision)
            gradients = tape.gradient(loss, [[weight.value for weight in u.weights] for u in updaters])
            for apply, own, rate in zip(updates, gradients, tf.unstack(plan.rates[index]), strict=True):
                apply(own, rate)
            return total + loss

        return over_batches(plan, step, 0.0)

    traced = TracedOnce(train)

    def train_in_parts(arrays: Arrays, plan: Plan) -> np.ndarray:
        size = PRETRAINED_BATCHES_PER_CALL if network.windowing else BATCHES_PER_CALL
        parts = (slice(first, first + size) for first in range(0, len(plan.bounds), size))
        tensors = keras.tree.map_structure(tf.constant, plan)
        return np.sum(
            [traced(arrays, tensors._replace(bounds=plan.bounds[at], rates=plan.rates[at])) for at in parts]
        )

    return train_in_parts
