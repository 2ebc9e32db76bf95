"""Runs a plan under TensorFlow: one graph, whatever the number and shapes of the batches."""

from collections.abc import Callable, Mapping
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tfmeta.errors import TfmetaError
from tfmeta.network.builder import Network
from tfmeta.network.gathering import Tensor
from tfmeta.training.batching import Plan
from tfmeta.training.steps import Updater, batch_at, batch_loss, batch_probabilities

Arrays = Mapping[str, Tensor]
# Python sees Ctrl-C only between calls.
BATCHES_PER_CALL = 64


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
            return results.write(index, batch_probabilities(network, arrays, batch_at(plan, index)))

        results = tf.TensorArray(
            tf.float32, tf.shape(plan.bounds)[0], infer_shape=False, element_shape=[None]
        )
        return over_batches(plan, step, results).concat()

    return TracedOnce(predict)


def training_loop(
    network: Network, updaters: list[Updater], fixed_steps: int
) -> Callable[[Arrays, Plan], np.ndarray]:

    def update(updater: Updater) -> Callable[[list[Tensor]], None]:
        def apply(gradients: list[Tensor]) -> None:
            updater.optimizer.apply(gradients, updater.weights)

        # Compiled, an update is one pass over the weights instead of a dozen.
        return apply if updater.sparse else tf.function(apply, jit_compile=True, autograph=False)

    updates = [update(updater) for updater in updaters]

    def train(arrays: Arrays, plan: Plan) -> Tensor:
        def step(index: Tensor, total: Tensor) -> Tensor:
            with tf.GradientTape() as tape:
                loss = batch_loss(network, arrays, batch_at(plan, index, fixed_steps))
            gradients = tape.gradient(loss, [[weight.value for weight in u.weights] for u in updaters])
            for apply, own in zip(updates, gradients, strict=True):
                apply(own)
            return total + loss

        return over_batches(plan, step, 0.0)

    traced = TracedOnce(train)

    def train_in_parts(arrays: Arrays, plan: Plan) -> np.ndarray:
        bounds = np.split(plan.bounds, range(BATCHES_PER_CALL, len(plan.bounds), BATCHES_PER_CALL))
        tensors = keras.tree.map_structure(tf.constant, plan)
        return np.sum([traced(arrays, tensors._replace(bounds=part)) for part in bounds])

    return train_in_parts
