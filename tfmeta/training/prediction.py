"""A network's probabilities for encoded sentences."""

import importlib
from collections.abc import Mapping, Sequence

import keras
import numpy as np

from tfmeta.features.encoded import CONTEXTUAL, Inputs
from tfmeta.features.windows import Windowing
from tfmeta.network.builder import Network
from tfmeta.network.gathering import Tensor
from tfmeta.training.batching import Plan, Stretches, make_plan, prediction_batches
from tfmeta.training.steps import FIELD

loops = importlib.import_module(f"tfmeta.training.{keras.backend.backend()}_loops")

SLOTS_PER_GPU_PREDICTION = 16_384


def slots_per_prediction(windowing: Windowing | None) -> int:
    """On a processor. A recurrence gains from wide steps; a pretrained encoder would only need memory."""
    return 2048 if windowing else 4096


def on_device(inputs: Inputs) -> dict[str, Tensor]:
    """Return the arrays that batches gather from."""
    arrays = inputs.words | ({} if inputs.contextual is None else {CONTEXTUAL: inputs.contextual})
    return {name: keras.ops.convert_to_tensor(array) for name, array in arrays.items()}


def window_steps(windowing: Windowing | None) -> int:
    """Where each shape is compiled, windows are packed into rows of one length."""
    return windowing.size if windowing and loops.COMPILES_EACH_SHAPE else 0


def add_metadata(plan: Plan, stretches: Stretches, field: str, values: np.ndarray) -> None:
    plan.per_token[FIELD + field] = np.repeat(values, stretches.lengths)


class Questions:
    """Sentences to predict, perhaps many times. `metadata` has a value for each sentence of `inputs`."""

    def __init__(
        self,
        inputs: Inputs,
        sentences: np.ndarray,
        metadata: Mapping[str, np.ndarray],
        windowing: Windowing | None,
    ) -> None:
        size = SLOTS_PER_GPU_PREDICTION if loops.on_gpu() else slots_per_prediction(windowing)
        stretches, batches = prediction_batches(inputs, sentences, size)
        self.plan: Plan = make_plan(inputs, stretches, batches, window_steps(windowing), windowing)
        for field, values in metadata.items():
            add_metadata(self.plan, stretches, field, values[stretches.sentences])
        places = np.empty(len(inputs.word_of_token), np.int64)
        places[self.plan.per_token["token"]] = np.arange(stretches.lengths.sum())
        self.places = places[inputs.tokens(sentences)]


class Predictor:
    def __init__(self, network: Network) -> None:
        self.loop = loops.prediction_loop(network)

    def __call__(self, arrays: Mapping[str, Tensor], questions: Questions) -> np.ndarray:
        return self.loop(arrays, questions.plan)[questions.places]


def vote(probabilities: Sequence[np.ndarray]) -> np.ndarray:
    """The median passes a threshold just when most members do."""
    return probabilities[0] if len(probabilities) == 1 else np.median(probabilities, axis=0)
