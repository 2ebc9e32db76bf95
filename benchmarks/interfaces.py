"""How to time each feature through the command line, the Python API and the export. features.py chooses."""

import gc
import io
import os
import re
import time
from functools import cache, cached_property
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

from measuring import SPACE_BEFORE_CLOSER, Measured, run_python, run_tfmeta, write_sample
from peers.floors import read_rows

import tfmeta
from tfmeta.analysis.statistics import CorpusStatistics
from tfmeta.corpus.running_text import split_text
from tfmeta.reports.writers import write_tagged
from tfmeta.runtime import start_tensorflow
from tfmeta.texts.language import identifier
from tfmeta.texts.splitting import clitics_apart

FLOORS = Path(__file__).parent / "peers" / "floors.py"
BUNDLED = "bundled"
# The words of the large input in training and in tagging, and the epochs. Each is some seconds of work.
LARGE = {
    "fast": (50_000, 100_000, 5),
    "balanced": (10_000, 20_000, 1),
    "stemle": (50_000, 100_000, 5),
    "kumar": (10_000, 20_000, 1),
    "kumar-toefl": (10_000, 20_000, 1),
    "compact": (10_000, 20_000, 1),
    "accurate": (2_000, 4_000, 1),
    BUNDLED: (0, 150_000, 0),
    "-": (200_000, 200_000, 5),
}
SMALL_SHARE = 0.1
EXPERIMENT = "folds = 2\nseeds = 1\n[corpora.a]\n[conditions.base]\n[conditions.other]\nmetaphor_weight = 3"
EXPORT_BATCH = 32
REPEATS = 2


class Timing(NamedTuple):
    measured: Measured
    floor: str
    floor_seconds: float
    words: int | None = None
    importing: float = 0  # the seconds of it that TensorFlow's import takes


def timed(function):
    gc.collect()  # or one row pays for the garbage of those before it
    began = time.perf_counter()
    function()
    return Measured(time.perf_counter() - began)


@cache
def import_seconds():
    return min(run_python("-c", "import tensorflow, keras").seconds for _ in range(2))


@cache
def matrix_rate():
    return float(run_python(FLOORS, "matrix").output)


class Case:
    """A preset at one size. Each public method times a feature through an interface."""

    def __init__(self, corpus, preset, size, scratch):
        self.preset, self.folder = preset, scratch / f"{preset}-{size}"
        self.model = None if preset == BUNDLED else scratch / preset  # shared by both sizes
        self.folder.mkdir()
        *large, self.epochs = LARGE[preset]
        self.sizes = [round(words * (SMALL_SHARE if size == "small" else 1)) for words in large]
        self.corpus = corpus
        # Every epoch is run, on all texts and in batches of the preset's own size.
        self.settings = {"epochs": self.epochs, "patience": 99, "validation_share": 0}
        self.settings |= {"fewest_batches": 1, "labelled_repeats": 1}

    @cached_property
    def training(self):
        sample = write_sample(self.corpus, self.sizes[0], self.folder / "train")
        return self.folder / "train" / "corpus.csv", len(sample.words) * self.epochs

    @cached_property
    def sample(self):
        return write_sample(self.corpus, self.sizes[1], self.folder / "test")

    def file(self, name):
        assert self.sample
        return next((self.folder / "test").glob(name))

    @cached_property
    def tagger(self):
        if self.model and not self.model.exists():
            self.train("api")
        return tfmeta.load(self.model)

    def command(self, *arguments):
        assert self.tagger
        return run_tfmeta(*arguments, *(["--model", self.model] if self.model else []))

    def study(self, *arguments):
        settings = (f"--set={key}={value}" for key, value in self.settings.items())
        return run_tfmeta(*arguments, "--data", self.training[0], "--preset", self.preset, *settings)

    def arithmetic(self, measured, words, imports, passes=1):
        """The floor is a multiplication and an addition per word and weight. Word tables do not count."""
        arrays = [array for member in self.tagger.state.weights for array in member.values()]
        weights = sum(array.size for array in arrays if array.ndim > 1 and len(array) < 10_000)
        importing = import_seconds() if imports else 0
        floor = importing + 2 * passes * weights * words / matrix_rate()
        return Timing(measured, "import + matrix rate" if imports else "matrix rate", floor, words, importing)

    def reading(self, interface, measured, *files):
        def floor():
            return (
                run_python(FLOORS, "csv", *files) if interface == "cli" else timed(lambda: read_rows(*files))
            )

        return Timing(measured, "csv module", min(floor().seconds for _ in range(3)), len(self.sample.words))

    def help(self, interface):
        return Timing(min(run_tfmeta("--help") for _ in range(3)), "import", import_seconds())

    def sentence(self, interface):
        (self.folder / "one.txt").write_text("We spend our days chasing bright ideas.")
        return Timing(self.command("tag", self.folder / "one.txt"), "import", import_seconds())

    def read(self, interface):
        path = self.file("corpus.csv")
        return self.reading(interface, timed(lambda: tfmeta.read_corpus(path)), *path.parent.glob("*.csv"))

    def read_frame(self, interface):
        import pandas as pd

        path = self.file("corpus.csv")
        frame = pd.read_csv(path, keep_default_na=False)
        return self.reading(interface, timed(lambda: tfmeta.read_corpus(frame)), path)

    def agree(self, interface):
        """The second annotator leaves every tenth metaphor unmarked."""
        first, second, marks = self.file("corpus.csv"), self.folder / "second.csv", cycle(["", *["M_"] * 9])
        second.write_bytes(re.sub("M_", lambda _: next(marks), first.read_bytes().decode()).encode())
        return self.reading(interface, run_tfmeta("agree", first, second), first, second)

    def inspect(self, interface):
        path = self.file("corpus.csv")
        if interface == "cli":
            measured = run_tfmeta("inspect", path)
        else:
            measured = timed(lambda: CorpusStatistics(tfmeta.read_corpus(path)).describe([]))
        return self.reading(interface, measured, *path.parent.glob("*.csv"))

    def score(self, interface):
        gold = self.file("all_pos_tokens.csv")
        return self.reading(interface, run_tfmeta("score", gold, gold), gold, gold)

    def vectors(self, interface):
        lines, out = self.folder / "lines", self.folder / "vectors.bin"
        lines.write_text("\n".join(" ".join(one.words) for one in self.sample.sentences), "utf-8")
        measured = run_tfmeta("vectors", self.file("prose.txt"), "--engine", "gensim", "--out", out)
        peer = run_python(FLOORS, "gensim", lines, out)
        return Timing(measured, "gensim", peer.seconds, len(self.sample.words) * self.epochs)

    def train(self, interface):
        data, words = self.training
        if interface == "cli":
            measured = self.study("train", "--out", self.model, "--overwrite")
        else:
            start_tensorflow()
            options = {"preset": self.preset, "out": self.model, "overwrite": True}
            measured = timed(lambda: tfmeta.train(data, **options, **self.settings))
        return self.arithmetic(measured, words, interface == "cli", passes=3)

    def cv(self, interface):
        """Two folds, which together train on each word once an epoch. Workers always import."""
        data, words = self.training
        if interface == "cli":
            measured = self.study("cv", "--folds", 2)
        else:
            measured = timed(
                lambda: tfmeta.cross_validate(data, preset=self.preset, folds=2, **self.settings)
            )
        return self.arithmetic(measured, words, True, passes=3)

    def experiment(self, interface):
        (self.folder / "two.toml").write_text(EXPERIMENT)
        measured = self.study("experiment", self.folder / "two.toml", "--out", self.folder / "runs")
        return self.arithmetic(measured, 2 * self.training[1], True, passes=3)

    def evaluate(self, interface):
        data = self.file("corpus.csv")
        if interface == "cli":
            measured = self.command("evaluate", "--data", data)
        else:
            self.tagger.tag("This builds the graph.")
            measured = timed(lambda: self.tagger.evaluate(data))
        return self.arithmetic(measured, len(self.sample.words), interface == "cli")

    def tag(self, interface, format="jsonl"):
        prose = self.file("prose.txt")
        text = prose.read_text("utf-8")
        sentences = [sentence.words for sentence in split_text(text)]
        if interface == "cli":
            measured = self.command("tag", prose, "--format", format)
        elif interface == "api":
            self.tagger.tag("This builds the graph.")
            measured = timed(
                lambda: write_tagged(
                    self.tagger.tag(text), format, io.TextIOWrapper(io.BytesIO(), "utf-8"), words="content"
                )
            )
        else:
            measured = self.served(sentences)
        return self.arithmetic(measured, sum(map(len, sentences)), interface == "cli")

    @cached_property
    def short_texts(self):
        return [SPACE_BEFORE_CLOSER.sub("", " ".join(one.words)) for one in self.sample.sentences]

    def beside_tag(self, call):
        """Each call has a new tagger that has tagged one sentence, and loads what else it needs."""
        assert self.tagger  # which trains the model

        def cold(function):
            tagger = tfmeta.load(self.model)
            tagger.tag("This builds the graph.")
            identifier.cache_clear()
            clitics_apart.cache_clear()
            return timed(lambda: function(tagger))

        joined = "\n\n".join(self.short_texts)
        pairs = [(cold(call), cold(lambda tagger: tagger.tag(joined)).seconds) for _ in range(REPEATS)]
        measured, floor = map(min, zip(*pairs, strict=True))
        return Timing(measured, "tag", floor, len(self.sample.words))

    def pipe(self, interface):
        return self.beside_tag(lambda tagger: list(tagger.pipe(self.short_texts)))

    def tag_tokens(self, interface):
        return self.beside_tag(lambda tagger: tagger.tag_tokens(one.words for one in self.sample.sentences))

    def tag_frame(self, interface):
        import pandas as pd

        frame = pd.DataFrame({"text": self.short_texts})
        return self.beside_tag(lambda tagger: tagger.tag_frame(frame))

    @cached_property
    def essays(self):
        """A folder with a file for each text."""
        (folder := self.folder / "texts").mkdir()
        for number, text in enumerate(self.file("prose.txt").read_text("utf-8").split("\n\n")):
            (folder / f"{number:06}.txt").write_text(text, "utf-8")
        return folder

    @cached_property
    def plain_tag(self):
        return self.command("tag", self.essays, "--format", "jsonl")

    def beside_command(self, measured):
        return Timing(measured, "tag", self.plain_tag.seconds, len(self.sample.words))

    def spread(self, *options):
        measured = self.command("tag", self.essays, "--format", "jsonl", *options)
        if measured.output != self.plain_tag.output:
            raise RuntimeError("Its output is not that of plain tag.")
        return self.beside_command(measured)

    def jobs(self, interface):
        return self.spread("--jobs", os.cpu_count())

    def cluster(self, interface):
        """A worker for each core, on this machine. Their start is not timed, but their model's is."""
        from distributed import LocalCluster

        with LocalCluster(os.cpu_count(), 1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
            return self.spread("--cluster", cluster.scheduler_address)

    def report(self, interface):
        essays, out = self.essays, self.folder / f"report-{interface}"
        if interface == "cli":
            return self.beside_command(self.command("report", essays, "--out", out))
        return self.beside_tag(lambda tagger: tfmeta.report(essays, model=tagger).save(out, overwrite=True))

    def review(self, interface):
        return self.beside_command(self.command("review", self.essays, "--out", self.folder / "review.html"))

    def served(self, sentences):
        """The client has split the text, and sends batches of like length."""
        start_tensorflow()
        import tensorflow as tf

        from tfmeta.corpus.pos import penn_tags

        versions = list(self.exports.glob("[0-9]*")) or [tfmeta.export(self.tagger, out=self.exports)]
        loaded = tf.saved_model.load(versions[0])
        signature, sentences = loaded.signatures["serving_default"], sorted(sentences, key=len)
        columns = {"tokens": sentences, "pos": map(penn_tags, sentences)}
        columns = {
            name: list(map(" ".join, columns[name])) for name in signature.structured_input_signature[1]
        }
        requests = [
            {name: tf.constant(column[at : at + EXPORT_BATCH]) for name, column in columns.items()}
            for at in range(0, len(sentences), EXPORT_BATCH)
        ]
        signature(**requests[0])
        return timed(lambda: [signature(**request)["probability"].numpy() for request in requests])

    @property
    def exports(self):
        return self.folder.parent / "saved_models" / self.preset

    def export(self, interface):
        if interface == "cli":
            return Timing(self.command("export", "--out", self.exports), "import", import_seconds())
        assert self.tagger.engine
        return Timing(timed(lambda: tfmeta.export(self.tagger, out=self.exports)), "import", import_seconds())
