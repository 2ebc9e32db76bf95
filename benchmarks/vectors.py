"""Times how soon a corpus's vectors are ready from a fastText file of cc.en.300.bin's shape.

    python benchmarks/vectors.py --data vua --table /scratch/big.bin

The table, 7.2 GB of random numbers, is generated if it is missing. gensim needs about 12 GB of memory.
Each run is a new process, timed from before its imports until it holds a vector for every distinct word.
"""

import argparse
import json
import os
import resource
import shutil
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

WORDS, BUCKETS, SIZE = 2_000_000, 2_000_000, 300
ROWS_AT_ONCE = 50_000


def generate(table: Path, known: list[str], ngrams: tuple[int, int]) -> None:
    """Write a table with the `known` words scattered among made-up ones."""
    import numpy as np

    from tfmeta.storage import atomic_file

    needed = (2 * WORDS + BUCKETS) * SIZE * 4
    table.parent.mkdir(parents=True, exist_ok=True)
    if shutil.disk_usage(table.parent).free < 1.1 * needed:
        raise OSError(f"{table.parent} needs {1.1 * needed / 1e9:.1f} GB free.")
    random = np.random.default_rng(0)
    letters = random.integers(ord("a"), ord("z") + 1, (2 * WORDS, 12), np.uint8)
    made_up = (
        row[:length].tobytes()
        for row, length in zip(letters, random.integers(5, 12, len(letters)), strict=True)
    )
    vocabulary = dict.fromkeys(word.encode() for word in known)
    while len(vocabulary) < WORDS:
        vocabulary[next(made_up)] = None
    words = list(vocabulary)
    random.shuffle(words)

    with atomic_file(table) as draft, draft.open("wb") as file:
        file.write(
            struct.pack("<14id", 793712314, 12, SIZE, 5, 1, 5, 10, 1, 2, 1, BUCKETS, *ngrams, 100, 1e-5)
        )
        file.write(struct.pack("<3i2q", WORDS, WORDS, 0, 10 * WORDS, -1))
        file.writelines(word + struct.pack("<xqb", 10, 0) for word in words)
        for rows in (WORDS + BUCKETS, WORDS):
            file.write(struct.pack("<?2q", False, rows, SIZE))
            for _ in range(rows // ROWS_AT_ONCE):
                file.write((random.random((ROWS_AT_ONCE, SIZE), np.float32) - 0.5).data)


def measure(loader: str, table: str, folder: Path) -> None:
    """Run in the child: load the vectors, save them, and print the cost."""
    words = json.loads((folder / "words.json").read_text())
    started = time.perf_counter()
    if loader == "gensim":
        from gensim.models.fasttext import load_facebook_vectors

        imported = time.perf_counter()
        vectors = load_facebook_vectors(table)[words]
    else:
        from tfmeta.vectors import open_table
        from tfmeta.vectors.lookup import word_vectors

        imported = time.perf_counter()
        vectors = word_vectors(open_table(table), words)
    finished, usage = time.perf_counter(), resource.getrusage(resource.RUSAGE_SELF)
    vectors.tofile(folder / loader)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(json.dumps([finished - started, imported - started, usage.ru_utime + usage.ru_stime, peak / 1e6]))


def run(title: str, loader: str, table: Path, folder: Path, *, cold: bool = False) -> None:
    if cold:
        with table.open("rb") as file:
            os.fsync(file)
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    command = [sys.executable, __file__, "--measure", loader, str(table), str(folder)]
    settings = os.environ | {"TFMETA_CACHE": str(folder / "cache"), "TF_CPP_MIN_LOG_LEVEL": "3"}
    child = subprocess.run(command, env=settings, capture_output=True, text=True)
    if child.returncode:
        sys.exit(f"{title} ended with {child.returncode}:\n{child.stderr}")
    wall, imports, cpu, peak = json.loads(child.stdout)
    print(f"| {title} | {wall:.1f} | {imports:.1f} | {cpu:.1f} | {peak:,.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", help="a corpus; the demo by default")
    parser.add_argument("--table", type=Path, required=True, help="where the generated table is kept")
    parser.add_argument("--small", type=Path, help="a small table to measure too, as the floor")
    parser.add_argument(
        "--ngrams", type=int, nargs=2, default=(5, 5), help="cc.en.300.bin has 5 5, wiki.en.bin 3 6"
    )
    parser.add_argument(
        "--cold", action="store_true", help="have Linux forget the table before each first run"
    )
    parser.add_argument("--without-gensim", action="store_true")
    arguments = parser.parse_args()

    from multiprocessing import get_context

    import numpy as np

    from tfmeta.corpus import read_corpus

    words = sorted(set(read_corpus(arguments.data).words))
    if not arguments.table.exists():
        # In its own process, as children inherit their parent's peak memory.
        with get_context("spawn").Pool(1) as pool:
            pool.apply(generate, (arguments.table, words, arguments.ngrams))
    print(f"{len(words):,} distinct words, {arguments.table.stat().st_size / 1e9:.1f} GB\n")
    print("| Run | Seconds | Of which imports | CPU seconds | Peak MB |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "words.json").write_text(json.dumps(words))
        if arguments.small:
            run(f"tfmeta, {arguments.small.name}", "tfmeta", arguments.small, folder)
        run("tfmeta, first run", "tfmeta", arguments.table, folder, cold=arguments.cold)
        run("tfmeta, second run", "tfmeta", arguments.table, folder)
        if not arguments.without_gensim:
            run("gensim", "gensim", arguments.table, folder, cold=arguments.cold)
            ours, theirs = (np.fromfile(folder / name, np.float32) for name in ("tfmeta", "gensim"))
            print(f"\nLargest difference from gensim: {np.abs(ours - theirs).max():.1e}")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        measure(sys.argv[2], sys.argv[3], Path(sys.argv[4]))
    else:
        main()
