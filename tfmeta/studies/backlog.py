"""Which waiting run a free worker should take."""

from collections import Counter
from collections.abc import Collection, Sequence

from tfmeta.studies.study import Run


class Backlog:
    def __init__(self, runs: Sequence[Run]) -> None:
        self.runs = list(runs)

    def choose(self, last: Run | None, running: Sequence[Run], blocked: Collection[str]) -> Run | None:
        """Return the run that is cheapest to start after `last`, but none whose inputs are `blocked`.

        Building a model and sending a corpus cost seconds. So a worker keeps to its recipe, then to its
        inputs, and shares another worker's recipe only when no other is left.
        """
        workers_on = Counter(run.model for run in running)
        return min(
            (run for run in self.runs if run.inputs not in blocked),
            key=lambda run: (
                last is not None and run.model != last.model,
                last is not None and run.inputs != last.inputs,
                workers_on[run.model],
            ),
            default=None,
        )

    def remove(self, runs: Collection[Run]) -> None:
        self.runs = [run for run in self.runs if run not in runs]
