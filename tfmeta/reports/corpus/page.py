"""A report as one page that needs no network."""

import json
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from itertools import chain, groupby, pairwise
from operator import itemgetter

from tfmeta.analysis import comparisons, keyness
from tfmeta.analysis.comparisons import ComparisonRow
from tfmeta.analysis.divisions import Division
from tfmeta.analysis.domains import DomainLexicon
from tfmeta.analysis.results import CorpusReport
from tfmeta.analysis.samples import sentence_ids
from tfmeta.analysis.tables import Columns, table_records
from tfmeta.corpus.metadata import short_names
from tfmeta.corpus.model import Corpus
from tfmeta.corpus.tagged import spaces
from tfmeta.reports.console import format_p
from tfmeta.reports.corpus import plots
from tfmeta.reports.corpus.findings import findings, item_filter
from tfmeta.reports.pages import page_template

# The rest are in the CSV files.
MAX_LISTED_ROWS = 20
CONCORDANCE_COLUMNS = ("lemma", "word_class", "domain", "novelty", "probability")


def render_page(
    corpus: Corpus, results: CorpusReport, divisions: Sequence[Division], lexicon: DomainLexicon, marker: str
) -> str:
    """`marker` names the model that made the marks."""
    summary = results.summary
    lemmas, domains, rows = (table_records(results.tables[name]) for name in ("lemmas", "domains", "keyness"))
    content_lemmas = [row for row in lemmas if row["novelty"] is not None]
    # A word that occurs once is often a name or a misspelling.
    novel = sorted(content_lemmas, key=lambda row: (row["count"] < 2, -row["novelty"]))
    return page_template("report.html").render(
        name=corpus.name,
        summary=summary,
        findings=findings(results),
        fields=[_field(summary, division.field, rows) for division in divisions],
        domains=domains,
        lemmas={"Commonest": lemmas[:MAX_LISTED_ROWS], "Most novel": novel[:MAX_LISTED_ROWS]},
        data=_concordance_json(corpus, results, divisions),
        lexicon=lexicon,
        marker=marker,
        version=version("tfmeta"),
        most=MAX_LISTED_ROWS,
        limits={
            "count": comparisons.MIN_COUNT,
            "texts": comparisons.MIN_TEXTS,
            "shuffles": keyness.PERMUTATIONS,
        },
        format_p=format_p,
        item_filter=item_filter,
    )


def _field(summary: ComparisonRow, field: str, keyness_rows: list[ComparisonRow]) -> ComparisonRow:
    rows, domains = [row for row in keyness_rows if row["field"] == field], list(summary["domains"])
    section: ComparisonRow = {"name": field, "rows": rows, "key": summary["key"][field], "names": {}}
    if trend := summary["trends"].get(field):
        return section | {"trend": trend, "plots": plots.trend_plots(trend, domains, rows)}
    if groups := summary["groups"].get(field):
        shown = plots.largest_groups(groups)
        section |= {"groups": shown, "hidden": len(groups) - len(shown), "ticks": plots.rate_axis(shown)}
        section |= {"bars": plots.domain_bars(shown, domains, section["key"])}
        section |= {"names": short_names(groups) | {"": "(missing)"}}
    return section


def _concordance_json(corpus: Corpus, results: CorpusReport, divisions: Sequence[Division]) -> str:
    """Return the data of the page's script. No text in it can end the element that holds it."""
    metaphors = results.tables["metaphors"]
    numbers = {text.id: number for number, text in enumerate(corpus.texts)}
    data = {
        "columns": {name: metaphors[name] for name in CONCORDANCE_COLUMNS}
        | {"text": [numbers[text_id] for text_id in metaphors["text_id"]]},
        "contexts": list(_contexts(corpus, metaphors)),
        "texts": list(numbers),
        "fields": [[division.field, list(division.groups.items())] for division in divisions],
    }
    return json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")


def _contexts(corpus: Corpus, metaphors: Columns) -> Iterator[list[str]]:
    """Yield each sentence once, cut before and after each of its metaphors, which keeps the page small."""
    sentences = dict(zip(sentence_ids(corpus), corpus.sentences, strict=True))
    places = zip(metaphors["text_id"], metaphors["sentence_id"], metaphors["position"], strict=True)
    for ids, rows in groupby(places, itemgetter(0, 1)):
        pieces = list(chain.from_iterable(zip(spaces(sentences[ids]), sentences[ids].words, strict=True)))
        cuts = [0, *(cut for *_, position in rows for cut in (2 * position - 1, 2 * position)), len(pieces)]
        yield ["".join(pieces[start:end]) for start, end in pairwise(cuts)]
