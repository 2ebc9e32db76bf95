"""Corpus statistics as tables, and as a CSV with a row per text."""

import csv
from pathlib import Path
from typing import Any

from tfmeta.analysis.statistics import TEXT_COLUMNS, CorpusStatistics
from tfmeta.analysis.tables import Columns, table_rows
from tfmeta.corpus.cells import guard
from tfmeta.errors import TfmetaError
from tfmeta.reports.console import WORDS, format_p, percent, print_table, printable
from tfmeta.reports.scores import name_values
from tfmeta.storage import atomic_file

Summary = dict[str, Any]

GROUP_WORDS = 5
MEASURES = {"rate": "metaphors per 100 words of each text", "count": "metaphors per text"}


def print_statistics(statistics: Summary, top: int = GROUP_WORDS) -> None:
    """Print what `CorpusStatistics.describe` returns, with at most `top` words for each group."""
    noun = "Predicted metaphors" if statistics["source"] == "predicted" else "Metaphors"
    counted = (
        "Unlabelled" if statistics["metaphors"] is None else f"{noun} among {WORDS[statistics['words']]}"
    )
    print(f"{counted}; {statistics['sentences']:,} sentences.\n")
    _print_summaries("", {"All": statistics}, noun)
    if metaphors := statistics["metaphors"]:
        classes = [(name, f"{n:,}", percent(n / metaphors)) for name, n in statistics["by_pos"].items()]
        print_table(("Word class", noun, "%"), classes)
        print(f"Most frequent: {printable(_frequent(statistics))}")
        share = percent(statistics["misspelled_share"])
        print(f"Misspelled (not in an English dictionary): {statistics['misspelled']:,}, or {share}%.\n")
    for field, groups in statistics.get("groups", {}).items():
        named = name_values(groups)
        _print_summaries(field, named, noun)
        if metaphors:
            frequent = [(value, _frequent(summary, top)) for value, summary in named.items()]
            known = any(word["in_prompt"] for summary in named.values() for word in summary["frequent"])
            print_table((field, "Most frequent" + " (* in the prompt)" * known), frequent, labels=2)
        if "tests" in statistics:
            print(printable(f"{field}: {_test(statistics['tests'][field], len(groups))}") + "\n")
            if pairs := statistics["tests"][field].get("pairs"):
                print_table(("Pair", "t", "df", "p (Holm)", "Cohen's d"), map(_pair, pairs))
    for caveat in statistics["caveats"]:
        print(caveat)


def write_texts(statistics: CorpusStatistics, folder: Path) -> Path:
    """Write `texts.csv`. It replaces an earlier one, but no other file of that name."""
    path = folder / "texts.csv"
    if path.exists() and not path.read_bytes().startswith(",".join(TEXT_COLUMNS).encode("utf-8-sig")):
        raise TfmetaError(f"{path} was not written by `tfmeta inspect`. Move it, or choose another --out.")
    with atomic_file(path) as draft:
        write_csv(draft, statistics.texts_table())
    return path


def write_csv(path: Path, table: Columns) -> None:
    """Write a table so that a spreadsheet takes its text for text."""
    # The byte order mark tells a spreadsheet that this is UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as stream:
        csv.writer(stream).writerows(
            [guard(cell) if isinstance(cell, str) else cell for cell in row] for row in table_rows(table)
        )


def _print_summaries(heading: str, summaries: dict[str, Summary], noun: str) -> None:
    def cells(summary: Summary) -> dict[str, str]:
        sizes = {"Texts": f"{summary['texts']:,}", "Tokens": f"{summary['tokens']:,}"}
        if summary["metaphors"] is None:
            return sizes
        return sizes | {
            noun.replace(" ", "\n"): f"{summary['metaphors']:,}",
            "Types": f"{summary['metaphor_types']:,}",
            "Types/\ntokens": _figure(summary["type_token_ratio"]),
            "Per 100\nwords": _figure(summary["per_100_words"]),
            "Per\ntext": _figure(summary["count_per_text"]["mean"], 1),
            "SD": _figure(summary["count_per_text"]["sd"], 1),
        }

    rows = {name: cells(summary) for name, summary in summaries.items()}
    print_table((heading, *next(iter(rows.values()))), [(name, *row.values()) for name, row in rows.items()])


def _figure(value: float | None, decimals: int = 2) -> str:
    return "-" if value is None else f"{value:.{decimals}f}"


def _frequent(summary: Summary, most: int | None = None) -> str:
    words = summary["frequent"][:most]
    return ", ".join(f"{word['word']}{'*' * bool(word['in_prompt'])} {word['count']}" for word in words)


def _pair(test: Summary) -> tuple[str, ...]:
    figures = _figure(test["statistic"]), _figure(test["df"][0], 1), format_p(test["p"])
    return " minus ".join(test["groups"]), *figures, _figure(test["effect"])


def _test(test: Summary, groups: int) -> str:
    if "reason" in test:
        return f"no test, because {test['reason']}."
    two = len(test["groups"]) == 2
    sides = " minus ".join(test["groups"]) if two else f"{len(test['groups'])} groups"
    degrees = ", ".join(f"{round(df, 1):g}" for df in test["df"])
    p = f"= {format_p(test['p'])}".replace("= <", "< ")
    return (
        f"{test['name']} on {MEASURES[test['measure']]}, {sides}: {'t' if two else 'F'}({degrees}) = "
        f"{test['statistic']:.2f}, p {p}, "
        f"{test['effect_name']} = {test['effect']:.2f}."
        + " Missing values and groups of one text are left out."
        * (len(test["groups"]) < groups)
    )
