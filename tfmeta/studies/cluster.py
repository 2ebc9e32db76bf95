"""Runs on a Dask cluster. Corpora are encoded here, so its workers need none of this machine's files."""

import functools
import logging
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from tfmeta.corpus import Corpus
from tfmeta.errors import TfmetaError
from tfmeta.features.arrays import EncodedCorpus
from tfmeta.runtime import versions
from tfmeta.studies.local import Worker
from tfmeta.studies.notices import NoticeFilter
from tfmeta.studies.study import Outcome, Run
from tfmeta.studies.worker import Reply, WorkerState

logger = logging.getLogger(__name__)

# Keras keeps its state per thread, so all runs of a Dask worker use one, however many the worker has.
_KERAS_THREAD = ThreadPoolExecutor(1)
_worker_state = functools.cache(WorkerState)


def hold(encoded: EncodedCorpus) -> EncodedCorpus:
    """Make the data a task's result, which Dask can restore after a worker dies. Scattered data is lost."""
    return encoded


def train(run: Run, encoded: EncodedCorpus, expected: dict[str, str]) -> Reply:
    if versions() != expected:
        return Reply(None, f"A Dask worker has {versions()}, but this machine has {expected}.", [])
    return _KERAS_THREAD.submit(lambda: _worker_state().call("train", run, encoded)).result()


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
            from distributed.comm import resolve_address
        except ImportError:
            raise TfmetaError(
                '--cluster needs Dask. In your copy of tfmeta, run: pip install ".[cluster]"'
            ) from None
        try:
            resolve_address(address)  # a Client that cannot parse its address hangs on exit
            self.client = Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise TfmetaError(
                f"no Dask scheduler answers at {address}: {error}\n"
                "Start one with `dask scheduler`, and give the address that it prints."
            ) from None
        if not self.client.nthreads():
            logger.warning("The cluster has no workers yet. Start some with `dask worker %s`.", address)
        self.encoder = Worker(gpu=None)

    def close(self) -> None:
        self.encoder.stop()
        self.client.close()

    def run(self, runs: Sequence[Run], corpora: Sequence[Corpus], notices: NoticeFilter) -> Iterator[Outcome]:
        """Yield each run as it ends. Dask repeats the runs of a worker that dies."""
        from distributed import as_completed

        futures: dict[Any, Run] = {}
        for inputs in dict.fromkeys(run.inputs for run in runs):
            group = [run for run in runs if run.inputs == inputs]
            self.encoder.send("encode", group[0], corpora)
            reply = self.encoder.receive()
            notices.show(reply.notices)
            if reply.failure:
                yield from ((run, reply.failure) for run in group)
            else:
                futures |= self._submit(group, reply.value, len(futures))
        self.encoder.stop()
        for future in as_completed(futures, loop=self.client.loop):
            reply = _reply_of(future)
            notices.show(reply.notices)
            yield futures[future], reply.failure or reply.value

    def _submit(self, runs: Sequence[Run], encoded: EncodedCorpus, submitted: int) -> dict[Any, Run]:
        expected = versions()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            held = self.client.submit(hold, encoded, pure=False)
        # Priorities keep the runs of a recipe together, so that workers seldom build a new model.
        return {
            self.client.submit(train, run, held, expected, pure=False, priority=-place): run
            for place, run in enumerate(runs, submitted)
        }


def _reply_of(future: Any) -> Reply:
    try:
        return future.result()
    except Exception as error:
        return Reply(None, f"The cluster could not finish the run. {type(error).__name__}: {error}", [])
