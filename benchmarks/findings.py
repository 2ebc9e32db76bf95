"""Whether the statistics of `tfmeta report` hold, and how fast its page is. Each reads saved `tag` output."""

import argparse
import shutil
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import special, stats

from tfmeta import read_corpus, report
from tfmeta.analysis.comparisons import LEVEL, MIN_COUNT, Comparisons
from tfmeta.analysis.concordance import concordance
from tfmeta.analysis.divisions import Division, divide
from tfmeta.analysis.domains import bundled_lexicon
from tfmeta.analysis.keyness import count_items
from tfmeta.analysis.marks import from_saved
from tfmeta.analysis.rates import RateCorrection
from tfmeta.analysis.samples import random_order
from tfmeta.analysis.statistics import CorpusStatistics, are_content_words


def read_marked(path):
    marked = from_saved(read_corpus(path), [path], "content")
    return marked, CorpusStatistics(marked.corpus, marked.words, marked.predicted)


def log_likelihood_p(counts, words, inside):
    """The usual test of corpus tools, which takes every word for an independent trial."""
    observed = np.array([counts[inside].sum(0), counts[~inside].sum(0)])
    expected = np.outer([words[inside].sum(), words[~inside].sum()], counts.sum(0)) / words.sum()
    return stats.chi2.sf(2 * special.xlogy(observed, observed / expected).sum(0), 1)


def keyness(given):
    marked, statistics = read_marked(given.tagged)
    metaphors = concordance(marked, statistics.found, bundled_lexicon())
    owners, words = marked.corpus.text_of_token[statistics.found], statistics.judged_words
    everything, size = np.ones(len(marked.corpus.sentences), bool), len(words)
    counts = np.hstack(
        [count_items(owners, metaphors[kind], size)[1].toarray() for kind in ("lemma", "domain")]
    )
    counts = counts[:, counts.sum(0) >= MIN_COUNT]
    unchanged = Comparisons(statistics, metaphors, owners, everything)
    group_size = len(next(iter(divide(marked.corpus, given.field).groups.values())))
    rng, tallies = np.random.default_rng(0), {}
    for _ in range(given.runs):
        order = rng.permutation(size).tolist()
        division = Division("shuffled", {"a": order[:group_size], "b": order[group_size:]})
        p = log_likelihood_p(counts, words, np.isin(range(size), division.groups["a"]))
        found = {
            "any key item: tfmeta": any(row["key"] for row in unchanged.groups(division)[1]),
            "any key item: log-likelihood, p < 0.05": p.min() < LEVEL,
            "any key item: log-likelihood, p < 0.0001": p.min() < 0.0001,
            "any key item: log-likelihood, Bonferroni": p.min() * len(p) < LEVEL,
        }
        # Each use of the domain in one group gets a copy, or two.
        own = np.flatnonzero(
            np.isin(owners, division.groups["a"]) & (np.array(metaphors["domain"]) == given.plant)
        )
        for factor in (2, 3):
            rows = np.concatenate([np.arange(len(owners)), np.repeat(own, factor - 1)])
            planted = {kind: [metaphors[kind][row] for row in rows.tolist()] for kind in ("lemma", "domain")}
            key = Comparisons(statistics, planted, owners[rows], everything).groups(division)[1]
            found[f"{given.plant} found, {factor} times as common"] = any(
                row["key"] and (row["item"], row["group"]) == (given.plant, "a") for row in key
            )
        tallies = {name: tallies.get(name, 0) + bool(happened) for name, happened in found.items()}
    for name, tally in tallies.items():
        print(f"{name}: {tally / given.runs:.1%}")


def rates(given):
    (marked, statistics), gold = read_marked(given.tagged), read_corpus(given.gold)
    corpus = marked.corpus
    assert corpus.words == gold.words, "the two files hold different words"
    countable = are_content_words(corpus, np.arange(len(corpus.words)))
    expected, reviewed, words = (
        np.add.reduceat(np.asarray(values, float), corpus.starts)
        for values in (marked.probabilities * countable, (gold.labels == 1) & countable, statistics.is_word)
    )
    truth, everything = 100 * reviewed.sum() / words.sum(), np.ones(len(words), bool)
    print(f"True rate {truth:.2f}; the model's {100 * statistics.metaphors.sum() / words.sum():.2f}")
    intervals = {"corrected": [], "the sample alone": []}
    for seed in range(given.runs):
        sample = np.array(random_order(corpus, everything, seed)[: given.sentences])
        for name, predictions in zip(intervals, (expected, np.zeros(len(words))), strict=True):
            rate = RateCorrection(predictions, words, sample, reviewed[sample]).rate(everything).interval()
            intervals[name].append((rate["low"], rate["high"]))
    for name, ends in intervals.items():
        low, high = np.transpose(ends)
        print(
            f"{name}: covers {np.mean((low <= truth) & (truth <= high)):.1%}, width {np.mean(high - low):.3f}"
        )


def page(given):
    marked, statistics = read_marked(given.tagged)
    corpus, copies = marked.corpus, -(-given.words // statistics.judged_words.sum())
    # The model's marks become labels, so that the copies need no saved file.
    marks = iter(np.split(marked.predicted.astype(int), corpus.starts[1:]))
    labelled = [
        replace(text, sentences=tuple(replace(each, labels=tuple(next(marks))) for each in text.sentences))
        for text in corpus.texts
    ]
    texts = tuple(replace(text, id=f"{text.id}-{copy}") for copy in range(copies) for text in labelled)
    with tempfile.TemporaryDirectory() as folder:
        start = time.process_time()
        found = report(replace(corpus, texts=texts), by=given.by)
        path, summary = found.save(given.out or folder), found.summary
        print(f"{summary['word_count']:,} words, {summary['metaphors']:,} metaphors")
        print(
            f"report: {time.process_time() - start:.1f} CPU seconds; page: {path.stat().st_size / 1e6:.1f} MB"
        )
        time_in_browser(path)


def time_in_browser(path):
    """Print the time by the clock and, since a busy machine stretches that, the page's CPU time."""
    from playwright.sync_api import sync_playwright

    def cpu_seconds():
        metrics = session.send("Performance.getMetrics")["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "ProcessTime")

    def measure(name, act, *arguments):
        start, cpu = time.perf_counter(), cpu_seconds()
        act(*arguments)
        tab.evaluate("document.body.offsetHeight")
        print(f"{name}: {time.perf_counter() - start:.2f} s, {cpu_seconds() - cpu:.2f} CPU s")

    choose = """([id, value]) => {
        const control = Object.assign(document.getElementById(id), { value });
        control.dispatchEvent(new Event("input", { bubbles: true }));
    }"""
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        session = tab.context.new_cdp_session(tab)
        session.send("Performance.enable")
        for _ in range(3):
            measure("opening", tab.goto, path.resolve().as_uri())
        assert tab.locator("#lines tbody tr").count()
        for step in ("domain=1", "domain=-1", "search=w", "search=war", "order=novelty", "order=left"):
            measure(step, tab.evaluate, choose, step.split("="))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    parsers = {measure: commands.add_parser(measure.__name__) for measure in (keyness, rates, page)}
    for measure, command in parsers.items():
        command.add_argument("tagged", type=Path, help="the saved output of tfmeta tag")
        command.set_defaults(measure=measure)
    parsers[keyness].add_argument("field", help="a field with two values, which are shuffled")
    parsers[keyness].add_argument("--plant", default="WAR", help="the domain to make commoner in one group")
    parsers[keyness].add_argument("--runs", type=int, default=200)
    parsers[rates].add_argument(
        "gold", type=Path, help="the same corpus with labels, which act as the reviewer"
    )
    parsers[rates].add_argument("--sentences", type=int, default=200)
    parsers[rates].add_argument("--runs", type=int, default=1000)
    parsers[page].add_argument("--out", type=Path, help="keep the report here")
    parsers[page].add_argument("--by", default="")
    parsers[page].add_argument(
        "--words", type=int, default=1_000_000, help="the texts are repeated to this size"
    )
    given = parser.parse_args()
    given.measure(given)


if __name__ == "__main__":
    main()
