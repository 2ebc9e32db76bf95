"""What happens inside a worker, local or on a cluster. Its imports wait until TensorFlow is set up."""

from __future__ import annotations

import gc
import os
import pickle
import signal
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, NamedTuple

from tfmeta.errors import TfmetaError
from tfmeta.studies.notices import Notice, held_notices

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

    from tfmeta.corpus import Corpus
    from tfmeta.features.arrays import EncodedCorpus
    from tfmeta.studies.study import Run, RunResult
    from tfmeta.training.learner import Learner


class Reply(NamedTuple):
    value: Any
    failure: str | None
    notices: list[Notice]


class WorkerState:
    """Keeps the encoded corpora and the traced model from one run to the next."""

    def __init__(self, gpu: int | None = None) -> None:
        self.encoded: EncodedCorpus | None = None
        self.learner: Learner | None = None
        self.built_for: str | None = None
        self.started = _attempt(_start_tensorflow, gpu)

    def call(self, method: str, *arguments: Any) -> Reply:
        if self.started.failure:
            return self.started
        reply = _attempt(getattr(self, method), *arguments)
        if reply.failure:
            self.built_for = None  # the model may be in any state
        return reply._replace(notices=self.started.notices + reply.notices)

    def encode(self, run: Run, corpora: Sequence[Corpus]) -> EncodedCorpus:
        from tfmeta.features.encoding import encode_corpora

        self._drop_learner()
        self.encoded = encode_corpora(run.recipe, corpora, run.start.pretrained if run.start else None)
        return self.encoded

    def train(self, run: Run, encoded: EncodedCorpus | None) -> RunResult:
        """Train and test one model. Without `encoded`, use the last that this worker made or was given."""
        from tfmeta.studies.study import RunResult
        from tfmeta.training.learner import Learner

        if encoded is not None:
            self.encoded = encoded
        if self.learner is None or self.built_for != run.model:
            assert self.encoded is not None
            self._drop_learner()
            self.learner, self.built_for = Learner(run.recipe, self.encoded, run.start), run.model
        began = time.perf_counter()
        fitted = (
            self.learner.fit(run.train, seed=run.seed, split=run.split) if run.train else self.learner.start
        )
        assert fitted is not None
        probabilities = self.learner.predict(run.test, fitted)
        return RunResult(probabilities, float(fitted.threshold), fitted.history, time.perf_counter() - began)

    def _drop_learner(self) -> None:
        if self.learner is not None:
            self.learner = None
            gc.collect()  # traced graphs are full of cycles


def _start_tensorflow(gpu: int | None) -> None:
    from tfmeta.runtime import start_tensorflow

    # One thread, so that sums are taken in the same order however many workers there are.
    start_tensorflow(threads=1, gpu=gpu)


def _attempt(function: Callable[..., Any], *arguments: Any) -> Reply:
    with held_notices() as notices:
        try:
            return Reply(function(*arguments), None, notices)
        except TfmetaError as error:
            return Reply(None, str(error), notices)
        except Exception as error:
            return Reply(None, f"{type(error).__name__}: {error}", notices)


def serve(connection: Connection, gpu: int | None) -> None:
    """Answer calls until the parent ends this process or dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    calls: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=[connection, calls], daemon=True).start()
    state = WorkerState(gpu)
    with suppress(OSError):
        while True:
            connection.send(state.call(*pickle.loads(calls.get())))


def _listen(connection: Connection, calls: SimpleQueue[bytes]) -> None:
    """Read in a thread, so that the parent never waits to send, and its death is noticed in training."""
    with suppress(EOFError, OSError):
        while True:
            calls.put(connection.recv_bytes())
    os._exit(1)
