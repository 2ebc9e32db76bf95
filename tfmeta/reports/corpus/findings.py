"""The findings of a report, in plain sentences."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from tfmeta.analysis.comparisons import LEVEL, ComparisonRow
from tfmeta.analysis.group_tests import MAX_PAIRED_GROUPS
from tfmeta.analysis.rates import MIN_REVIEWED
from tfmeta.analysis.results import CorpusReport
from tfmeta.analysis.tables import table_records
from tfmeta.errors import some
from tfmeta.reports.console import counted, format_p

MAX_NAMED = 6
# With fewer texts, no shuffle of them may be rare enough to count as significant.
MIN_TEXTS_FOR_POWER = 10

# What a click filters the concordance by: a lemma, a domain, or a field and its value.
Filter = dict[str, str]


@dataclass(frozen=True)
class Finding:
    """A sentence. It may end in a list of words, each of which leads into the concordance."""

    text: str
    links: Sequence[tuple[str, Filter]] = ()
    more: int = 0

    def __str__(self) -> str:
        names = ", ".join(name for name, _ in self.links) + f" and {self.more:,} more" * bool(self.more)
        return f"{self.text} {names}." if self.links else self.text


def findings(results: CorpusReport) -> list[Finding]:
    summary = results.summary
    found = [*_overall(summary), *_frequent(results)]
    if summary["about"]:
        found += _topic(summary["about"])
    for field, key_items in summary["key"].items():
        if reason := summary["untested"].get(field):
            found.append(Finding(f"There is no test by {field}, because {reason}."))
        elif field in summary["trends"]:
            found += _trend(field, summary["trends"][field], key_items)
        else:
            found += _differences(field, summary["groups"][field], summary["differences"][field])
            found += _key_items(field, key_items)
    if (summary["key"] or summary["about"]) and summary["texts"] < MIN_TEXTS_FOR_POWER:
        texts = counted(summary["texts"], "text")
        found.append(
            Finding(f"The tests count texts, and with {texts} even a large difference may go unproven.")
        )
    return found


def item_filter(row: ComparisonRow) -> Filter:
    """Lead to an item's uses: those in its group, if the group uses it more than the others do."""
    in_group = row["other_count"] is not None and row["log_ratio"] > 0 and row["group"] != row["field"]
    return {row["kind"]: row["item"]} | ({"field": row["field"], "value": row["group"]} if in_group else {})


def with_interval(figures: dict[str, Any], sign: str = "") -> str:
    estimate, low, high = (figures[key] for key in ("estimate", "low", "high"))
    return f"{estimate:{sign}.2f}" + (
        "" if low is None else f" (95% interval {low:{sign}.2f} to {high:{sign}.2f})"
    )


def _p(p: float) -> str:
    return f"p = {format_p(p)}".replace("= <", "< ")


def _listing(text: str, links: Iterable[tuple[str, Filter]], count_rest: bool = True) -> list[Finding]:
    listed = list(links)
    return [Finding(text, listed[:MAX_NAMED], len(listed[MAX_NAMED:]) * count_rest)] if listed else []


def _items(rows: Iterable[ComparisonRow]) -> Iterator[tuple[str, Filter]]:
    return ((row["item"], item_filter(row)) for row in rows)


def _overall(summary: ComparisonRow) -> Iterator[Finding]:
    size = f"{counted(summary['word_count'], 'word')} of {counted(summary['texts'], 'text')}"
    if about := summary["about"]:
        terms = some((f"“{term}”" for term in about["terms"]), 10)
        total = counted(summary["sentences"] + about["other_sentences"], "sentence")
        yield Finding(
            f"The topic ({terms}) comes up in {summary['sentences']:,} of {total}. "
            "This report is about those."
        )
        if about["unmatched"]:
            yield Finding(f"No sentence mentions {some(f'“{term}”' for term in about['unmatched'])}.")
    is_predicted = summary["source"] == "predicted"
    marks = f"The {'model' if is_predicted else 'corpus'} marks {counted(summary['metaphors'], 'metaphor')}"
    rate = with_interval(summary.get("uncorrected_rate") or summary["rate"])
    yield Finding(f"{marks} in {size}. Per 100 words that is {rate}.")
    if reviewed := summary["reviewed_sentences"]:
        yield Finding(
            f"Corrected by a review of {reviewed:,} random sentences, the rate is "
            f"{with_interval(summary['rate'])}. The rates and differences of groups are corrected too; "
            "trends, counts and keyness are not."
        )
    elif is_predicted:
        yield Finding("The rates are the model's: no review has corrected them for its errors.")


def _frequent(results: CorpusReport) -> Iterator[Finding]:
    domains, lemmas = (table_records(results.tables[name]) for name in ("domains", "lemmas"))
    for text, kind, rows in (
        ("The commonest source domains are", "domain", domains),
        ("The commonest metaphorical words are", "lemma", lemmas),
    ):
        links = ((f"{row[kind]} ({row['count']:,})", {kind: row[kind]}) for row in rows)
        yield from _listing(text, links, count_rest=False)


def _topic(about: ComparisonRow) -> list[Finding]:
    if not about["other_sentences"]:
        return [Finding("Every sentence mentions the topic, so there is nothing to compare it with.")]
    links = (
        (f"{row['item']} ({2 ** row['log_ratio']:.1f} times as often)", item_filter(row))
        for row in about["domains"]
        if row["key"]
    )
    return _listing("More than the other sentences, the topic draws on", links) or [
        Finding("No source domain is clearly commoner with the topic than in the other sentences.")
    ]


def _differences(
    field: str, groups: dict[str, ComparisonRow], differences: list[ComparisonRow]
) -> Iterator[Finding]:
    named = {value: group for value, group in groups.items() if value}
    if single := [value for value, group in named.items() if group["texts"] < 2]:
        yield Finding(f"The tests by {field} leave out the groups of one text: {some(single)}.")
    if missing := groups.get(""):
        yield Finding(f"The tests by {field} leave out {counted(missing['texts'], 'text')} without a value.")
    if unreviewed := [value for value, group in named.items() if group["rate"]["estimate"] is None]:
        yield Finding(
            f"By {field}, these groups lack the {MIN_REVIEWED} reviewed sentences that a corrected rate "
            f"needs: {some(unreviewed)}."
        )
    if len(named) - len(single) > MAX_PAIRED_GROUPS:
        yield Finding(f"Rates are compared in pairs only for up to {MAX_PAIRED_GROUPS} values of {field}.")
    clear = sorted((pair for pair in differences if pair["p"] < LEVEL), key=lambda pair: pair["p"])
    for pair in differences if len(differences) == 1 else clear[:3]:
        verdict = "differ" if pair["p"] < LEVEL else "do not clearly differ"
        first, second = pair["groups"]
        yield Finding(
            f"By {field}, the rates of {first} and {second} {verdict}: "
            f"the first minus the second is {with_interval(pair, '+')} per 100 words, {_p(pair['p'])}."
        )
    if len(differences) > 1:
        yield Finding(
            f"By {field}, the rates clearly differ in {len(clear)} of {len(differences)} pairs of groups."
        )


def _key_items(field: str, rows: list[ComparisonRow]) -> Iterator[Finding]:
    if not rows:
        yield Finding(f"No source domain or word is clearly more typical of one {field} than of the others.")
    for group, is_more in dict.fromkeys((row["group"], row["log_ratio"] > 0) for row in rows):
        own = (row for row in rows if (row["group"], row["log_ratio"] > 0) == (group, is_more))
        text = f"By {field}, these are {'more' if is_more else 'less'} typical of {group} than of the others:"
        yield from _listing(text, _items(own))


def _trend(field: str, trend: ComparisonRow, rows: list[ComparisonRow]) -> Iterator[Finding]:
    change, low, high = (f"{2 ** trend[key] - 1:+.0%}" for key in ("log_ratio", "low", "high"))
    verdict = "has no clear trend" if trend["p"] >= LEVEL else "rises" if trend["log_ratio"] > 0 else "falls"
    yield Finding(
        f"As {field} goes from {trend['first']} to {trend['last']}, the rate {verdict}: "
        f"it changes by {change} (95% interval {low} to {high}), {_p(trend['p'])}."
    )
    if not rows:
        yield Finding(f"No source domain or word clearly rises or falls with {field}.")
    for direction in ("rising", "falling"):
        own = (row for row in rows if row["group"] == direction)
        yield from _listing(f"{direction.capitalize()} with {field}:", _items(own))
