"""Trains fastText's skip-gram vectors, with gensim or the `fasttext` package. Both write the same format."""

import importlib.util
import os
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from pathlib import Path

from tfmeta.corpus.labels import MARK, MARKED_WORD
from tfmeta.downloads import Progress
from tfmeta.errors import TfmetaError
from tfmeta.storage import atomic_file
from tfmeta.vectors import BadTable
from tfmeta.vectors.binary import index_fasttext

# fastText's own values, which gensim does not share.
_LEARNING_RATE, _SAMPLING = 0.05, 1e-4
# Each of fastText's threads initialises a tenth of the matrix. With fewer, the rest holds stray memory,
# and training may end in NaN. The eleventh takes the remainder.
_MIN_FASTTEXT_THREADS = 11


@dataclass(frozen=True)
class Settings:
    size: int
    epochs: int
    window: int
    min_count: int
    buckets: int
    # Only gensim takes a seed. Runs repeat only on one thread, which is then the default.
    seed: int | None = None
    threads: int | None = None
    # "gensim" or "fasttext". None takes fasttext where it is installed.
    engine: str | None = None


@dataclass(frozen=True)
class Trained:
    engine: str
    tokens: int
    words: int


def train_vectors(
    sentences: Iterable[Sequence[str]], out: Path, settings: Settings, progress: Progress, overwrite: bool
) -> Trained:
    """Write a fastText .bin to `out`, which stays as it was unless all goes well."""
    engine = _choose_engine(settings)
    try:
        # The scratch folder lies beside the draft, so that it is cleared with it if this run is killed.
        with atomic_file(out, overwrite) as draft, tempfile.TemporaryDirectory(dir=draft.parent) as scratch:
            lines = Path(scratch, "sentences.txt")
            counts = _write_lines(sentences, lines)
            words = sum(count >= settings.min_count for count in counts.values())
            if not words:
                raise TfmetaError(
                    f"no word occurs {settings.min_count} times in these {counts.total():,} tokens.\n"
                    "Give more text, or a lower --min-count."
                )
            train = _with_fasttext if engine == "fasttext" else _with_gensim
            train(lines, draft, settings, progress)
            with draft.open("rb") as file:
                index_fasttext(file)  # fastText does not notice a full disk
    except BadTable:
        raise TfmetaError(f"{out} could not be written in full.\nMake room on its disk.") from None
    except OSError as error:
        raise TfmetaError(f"{out} was not written: {str(error).rstrip('.')}.") from None
    except MemoryError:
        raise TfmetaError("the vectors do not fit in memory.\nLower --buckets or --size.") from None
    return Trained(engine, counts.total(), words)


def _choose_engine(settings: Settings) -> str:
    installed, seeded = importlib.util.find_spec("fasttext") is not None, settings.seed is not None
    if settings.engine == "fasttext" and not installed:
        raise TfmetaError(
            'the fasttext package is not installed.\nIn your copy of tfmeta, run: pip install ".[fasttext]"'
        )
    if settings.engine == "fasttext" and seeded:
        raise TfmetaError("the fasttext package takes no seed.\nLeave out --seed, or use --engine gensim.")
    return settings.engine or ("fasttext" if installed and not seeded else "gensim")


def _write_lines(sentences: Iterable[Sequence[str]], path: Path) -> Counter[str]:
    """Both engines read a sentence per line, many times over, so the text need not fit in memory."""
    counts: Counter[str] = Counter()
    with path.open("w", encoding="utf-8", errors="replace", newline="\n") as file:
        for sentence in sentences:
            words = " ".join(sentence).replace("\0", " ").split()  # NUL ends a word in a .bin
            # Running text, such as standard input, arrives with any marks still in it.
            words = [
                word.replace(MARK, "") if MARK in word and MARKED_WORD.search(word) else word
                for word in words
            ]
            counts.update(words)
            file.write(" ".join(words) + "\n")
    return counts


def _with_gensim(lines: Path, out: Path, settings: Settings, progress: Progress) -> None:
    from gensim.models.callbacks import CallbackAny2Vec
    from gensim.models.fasttext import FastText, save_facebook_model

    class Advance(CallbackAny2Vec):
        def __init__(self, advance: Callable[..., None]) -> None:
            self.on_epoch_end = lambda model: advance()

    with progress("epochs", settings.epochs) as advance:
        model = FastText(
            corpus_file=str(lines),
            sg=1,
            alpha=_LEARNING_RATE,
            sample=_SAMPLING,
            vector_size=settings.size,
            epochs=settings.epochs,
            window=settings.window,
            min_count=settings.min_count,
            bucket=settings.buckets,
            seed=settings.seed or 0,
            workers=settings.threads or (os.cpu_count() if settings.seed is None else 1),
            callbacks=[Advance(advance)],
        )
    with out.open("wb") as file:
        save_facebook_model(model, file)


def _with_fasttext(lines: Path, out: Path, settings: Settings, progress: Progress) -> None:
    import fasttext

    arguments = {
        "model": "skipgram",
        "lr": _LEARNING_RATE,
        "t": _SAMPLING,
        "dim": settings.size,
        "epoch": settings.epochs,
        "ws": settings.window,
        "minCount": settings.min_count,
        "bucket": settings.buckets,
        "thread": max(_MIN_FASTTEXT_THREADS, settings.threads or os.cpu_count() or 1),
        "verbose": 0,
    }
    # In a thread, so that Ctrl-C is heard before the training ends.
    with progress("training", 1) as advance, ThreadPool(1) as pool:
        try:
            model = pool.apply(fasttext.train_unsupervised, [str(lines)], arguments)
        except RuntimeError as error:
            raise TfmetaError(f"fastText failed: {error}\nTry --engine gensim.") from None
        advance()
    model.save_model(str(out))
