"""Times training by tfmeta, stock Keras and stock PyTorch in turn, on the same inputs. Use an idle machine.

python benchmarks/training.py stemle --data vua --vectors TABLE
python benchmarks/training.py joint --data vua --vectors TABLE --contextual HANDLE --batch-size 4
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from tfmeta.corpus import labelled_subset, read_corpus
from tfmeta.corpus.model import ALL_POS, token_indexes
from tfmeta.corpus.pos import PENN_TAGS
from tfmeta.recipes import load_recipe
from tfmeta.reports.console import print_table
from tfmeta.runtime import start_tensorflow
from tfmeta.scoring.folds import assign_folds
from tfmeta.scoring.metrics import score

PEERS = Path(__file__).parent / "peers"
FOLDS = 10
# As it was before tfmeta set up TensorFlow here, so that the peers run with their own defaults.
ENVIRONMENT = dict(os.environ)


def run(*commands):
    """Run Python commands side by side. Return their JSON outputs, the seconds, and their peak GB."""
    began, peak = time.perf_counter(), 0
    pool = ThreadPoolExecutor(len(commands))
    jobs = [
        pool.submit(subprocess.check_output, [sys.executable, *map(str, words)], env=ENVIRONMENT)
        for words in commands
    ]
    while wait(jobs, timeout=0.5).not_done:
        with suppress(psutil.Error):
            peak = max(
                peak, sum(child.memory_info().rss for child in psutil.Process().children(recursive=True))
            )
    seconds = time.perf_counter() - began
    return [json.loads(job.result()) for job in jobs], seconds, peak / 1e9


def recorded_batches(recipe, encoded, sentences):
    """Return the first token of each piece that tfmeta would train on, as int[epochs, batches, size]."""
    from tfmeta.training.learner import Learner

    learner, epochs = Learner(recipe, encoded), []
    positions = token_indexes(0 * encoded.inputs.lengths, encoded.inputs.lengths)

    def record(_, plan):
        batches = np.full((len(plan.bounds), recipe.batch_size), -1)
        for batch, tokens in zip(batches, np.split(plan.per_token["token"], plan.bounds[1:, 0]), strict=True):
            firsts = tokens[positions[tokens] % recipe.piece_length == 0]
            batch[: len(firsts)] = firsts
        epochs.append(batches)
        return 0

    learner.trainers[0].loop = record
    learner.fit([sentences], seed=recipe.seed)
    return np.array(epochs)


def save_inputs(recipe, corpus, path, recorded_folds=()):
    """The peers get tfmeta's arrays ready-made, so reading and encoding count against tfmeta alone."""
    start_tensorflow()
    from tfmeta.features.encoding import encode_corpora
    from tfmeta.training.targets import make_targets

    encoded = encode_corpora(recipe, [corpus])
    inputs, targets = encoded.inputs, make_targets(recipe, encoded)
    folds = assign_folds(corpus, FOLDS)
    np.savez(
        path,
        **{
            f"batches_{fold}": recorded_batches(recipe, encoded, np.flatnonzero(folds != fold))
            for fold in recorded_folds
        },
        **inputs.words,
        **({} if inputs.contextual is None else {"contextual": inputs.contextual}),
        word_of_token=inputs.word_of_token,
        lengths=inputs.lengths,
        labels=targets.labels,
        useful=targets.useful,
        folds=folds,
        tags=len(PENN_TAGS),
    )


def stemle(options, inputs):
    recipe = load_recipe("stemle", {"vectors": options.vectors, "epochs": options.epochs})
    corpus = labelled_subset(read_corpus(options.data), keep_unannotated=True)
    save_inputs(recipe, corpus, inputs, range(options.peer_folds * options.same_batches))
    fold_of_token, listed = np.repeat(assign_folds(corpus, FOLDS), corpus.lengths), corpus.tracks[ALL_POS]
    cores, shared = psutil.cpu_count(), range(options.peer_folds)

    def ours():
        recipe = ["--preset", "stemle", "--epochs", options.epochs, "--set", "keep_unannotated=true"]
        data = ["--data", options.data, "--vectors", options.vectors]
        (output,), seconds, memory = run(["-m", "tfmeta", "cv", *data, *recipe, "--json"])
        scores = [output["folds"][fold]["tracks"][ALL_POS] for fold in shared]
        hits = np.array([own["recall"] * own["positives"] for own in scores])
        marked = hits / [own["precision"] for own in scores]
        return seconds, 2 * hits.sum() / (marked.sum() + sum(own["positives"] for own in scores)), memory

    def peer(library, threads, folds):
        """Start-up counts once, and the folds are scaled to ten."""
        start = [PEERS / "stemle.py", library, inputs, options.epochs, threads]
        outputs, seconds, memory = run(*([*start, *own] for own in folds))
        slowest = max(output["seconds"] for output in outputs)
        marked = np.zeros(len(listed), bool)
        marked[[token for output in outputs for token in output["marked"]]] = True
        tested = listed & np.isin(fold_of_token, folds)
        f1 = score(corpus.labels[tested], marked[tested]).f1 if np.size(folds) == len(shared) else None
        return seconds + slowest * (FOLDS / np.size(folds) - 1), f1, memory

    systems = {
        "tfmeta": ours,
        "keras": lambda: peer("keras", options.threads, [shared]),
        "torch": lambda: peer("torch", options.threads, [shared]),
        "torch-processes": lambda: peer("torch", 1, [[fold] for fold in range(cores)]),
    }
    return systems, ("Seconds for ten folds", f"F1 on {len(shared)} folds")


def joint(options, inputs):
    settings = {
        "vectors": options.vectors,
        "contextual": options.contextual,
        "batch_size": options.batch_size,
    }
    save_inputs(load_recipe("kumar", settings), labelled_subset(read_corpus(options.data)), inputs)

    def system(name):
        (output,), _, memory = run(
            [PEERS / "joint.py", name, inputs, options.sentences, options.data, json.dumps(settings)]
        )
        return output["seconds"], output["words"] / output["seconds"], memory

    names = ("tfmeta", "torch", "torch-tuned")
    return {name: lambda name=name: system(name) for name in names}, ("Seconds an epoch", "Words a second")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", choices=["stemle", "joint"])
    parser.add_argument("--data", required=True)
    parser.add_argument("--vectors", required=True)
    parser.add_argument("--only", help="systems to run, with commas; the first is the base of the ratios")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--epochs", type=int, default=20, help="stemle")
    parser.add_argument("--peer-folds", type=int, default=3, help="stemle")
    parser.add_argument("--same-batches", action="store_true", help="stemle: the peers get tfmeta's batches")
    parser.add_argument("--threads", type=int, default=psutil.cpu_count(), help="stemle: the peers' threads")
    parser.add_argument("--contextual", default="", help="joint")
    parser.add_argument("--batch-size", type=int, default=4, help="joint")
    parser.add_argument("--sentences", type=int, default=800, help="joint: the size of the sample")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        systems, headers = {"stemle": stemle, "joint": joint}[options.model](options, Path(scratch, "in.npz"))
        results = []
        for name in (options.only.split(",") if options.only else list(systems)) * options.rounds:
            results.append((name, *systems[name]()))
            print(*results[-1], file=sys.stderr)
    rows = [
        (
            name,
            f"{seconds:.1f}",
            f"{figure:.4g}" if figure else "",
            f"{memory:.2f}",
            f"{seconds / results[0][1]:.2f}",
        )
        for name, seconds, figure, memory in results
    ]
    print_table(("System", *headers, "Peak GB", "Times as long"), rows)


if __name__ == "__main__":
    main()
