"""Notices that many runs raise, or that are raised in another process, shown once."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

logger = logging.getLogger(__name__)


class _Collector(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage())


@contextmanager
def held_notices() -> Iterator[list[str]]:
    """Collect tfmeta's notices in the yielded list instead of showing them."""
    package, collector = logging.getLogger("tfmeta"), _Collector()
    handlers, level, propagate = package.handlers, package.level, package.propagate
    package.handlers, package.propagate = [collector], False
    package.setLevel(logging.INFO)
    try:
        yield collector.messages
    finally:
        package.handlers, package.propagate = handlers, propagate
        package.setLevel(level)


class Once:
    def __init__(self) -> None:
        self.shown: set[str] = set()

    def show(self, messages: Iterable[str]) -> None:
        for message in messages:
            if message not in self.shown:
                self.shown.add(message)
                logger.info("%s", message)
