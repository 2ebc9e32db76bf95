"""Runs a parser in a process of its own, so that a bad file cannot crash tfmeta or fill the memory."""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from tfmeta import limits
from tfmeta.errors import TfmetaError

Content = TypeVar("Content")
Result = TypeVar("Result")

# No text this short can make a markup parser slow, and starting a process would take longer than parsing.
MIN_ISOLATED_MARKUP = 2**17
POLL_SECONDS = 0.02


def parse_markup(parser: Callable[[Content], Result], markup: Content, size: int, path: Path) -> Result:
    return parser(markup) if size < MIN_ISOLATED_MARKUP else run_isolated(parser, markup, path)


def run_isolated(parser: Callable[[Content], Result], content: Content, path: Path) -> Result:
    """Return `parser(content)`, where the content is that of `path` and the parser is a module's function."""
    # Files serve as the pipes, so that neither side waits for the other.
    with tempfile.TemporaryFile() as request, tempfile.TemporaryFile() as reply:
        pickle.dump((parser, content), request)
        request.seek(0)
        with subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=request,
            stdout=reply,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
        ) as process:
            watch(process, path)
        if process.returncode:
            raise TfmetaError(
                f"{path} is damaged, or past the limit on a parser's memory. Open it and save it again."
            )
        reply.seek(0)
        result = pickle.load(reply)
    if isinstance(result, TfmetaError):
        raise result
    return result


def watch(process: "subprocess.Popen[bytes]", path: Path) -> None:
    """Wait for the process, and end it if it passes a limit."""
    import psutil

    seconds = limits.MAX_PARSER_SECONDS + limits.MAX_PARSER_SECONDS_PER_MIB * path.stat().st_size / 2**20
    workers: list[psutil.Process] = []
    try:
        while process.poll() is None:
            with suppress(psutil.Error, subprocess.TimeoutExpired):
                # In a virtual environment on Windows, the process only launches the real interpreter.
                child = psutil.Process(process.pid)
                workers = [child, *(child.children() if sys.platform == "win32" else ())]
                if workers[-1].memory_info().rss > limits.MAX_PARSER_BYTES:
                    raise past_limit(path, f"memory, {limits.MAX_PARSER_BYTES // 2**20:,} MiB")
                if sum(workers[-1].cpu_times()[:2]) > seconds:
                    raise past_limit(path, f"time, {seconds:,.0f} CPU seconds for this size")
                process.wait(POLL_SECONDS)
    finally:
        for worker in workers:
            with suppress(psutil.Error):
                worker.kill()


def past_limit(path: Path, limit: str) -> TfmetaError:
    return TfmetaError(
        f"{path} is past the limit on a parser's {limit}. It may be damaged. Save it again, or in parts."
    )


def main() -> None:
    parser, content = pickle.load(sys.stdin.buffer)
    try:
        result = parser(content)
    except TfmetaError as error:
        result = error
    pickle.dump(result, sys.stdout.buffer)


if __name__ == "__main__":
    main()
