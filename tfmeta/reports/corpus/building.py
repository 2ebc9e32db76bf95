"""From users' files to a report. Whatever can be refused before the slow tagging is refused before it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tfmeta.analysis.divisions import divide
from tfmeta.analysis.domains import DomainLexicon, bundled_lexicon
from tfmeta.analysis.marks import MarkedCorpus, from_saved, from_tagged, is_saved_output
from tfmeta.analysis.results import analyse
from tfmeta.analysis.samples import read_review
from tfmeta.analysis.topics import find_topic
from tfmeta.corpus.locating import corpus_file
from tfmeta.corpus.metadata import require_fields
from tfmeta.corpus.model import UNLABELLED, Corpus
from tfmeta.corpus.sources import held_whole, read_any, read_texts
from tfmeta.corpus.tagged import TaggedSentence
from tfmeta.errors import TfmetaError, some
from tfmeta.reports.console import progress
from tfmeta.reports.corpus.files import Report
from tfmeta.texts.files import using_encoding
from tfmeta.texts.tables import column_name

if TYPE_CHECKING:
    from tfmeta.tagger import Tagger

Place = Path | str


def report(
    paths: Place | Corpus | Sequence[Place],
    *,
    by: str | Sequence[str] = (),
    about: str | Sequence[str] = (),
    reviewed: Place | None = None,
    model: "Tagger | Place | None" = None,
    words: str | None = None,
    domains: DomainLexicon | None = None,
    categories: str | Sequence[str] = (),
    metadata: Mapping[str, str] | None = None,
    show_progress: bool = False,
    **reading: Any,
) -> Report:
    """Find the metaphors of some texts, and analyse them.

    Args:
        paths: Anything that `tfmeta tag` reads, its saved output, or a labelled corpus.
        by: The metadata fields to compare texts by. Numbers and dates give a trend.
        about: Words or phrases, in which * matches any letters. Only sentences with one are analysed.
        reviewed: A corrected random sample, by which the rates are corrected.
        model: A tagger or a model folder. Without one, the input's own marks are used if it has any,
            and else the bundled model's.
        words: Count "content" words only, or "all". The default is all marks, or content predictions.
        domains: The source domains, if not the bundled ones.
        categories: Fields of `by` whose numbers or dates name groups.
        metadata: The value of each of the model's fields, for all texts.
        show_progress: Whether to show a bar on stderr while tagging.
        reading: `metadata_file`, `columns`, `tokens` and `encoding`, as for `read_corpus`.

    Example:
        >>> import tfmeta
        >>> found = report(tfmeta.read_corpus(), by="proficiency")
        >>> list(found.tables)
        ['metaphors', 'lemmas', 'domains', 'keyness', 'texts']
    """
    if words not in (None, "content", "all"):
        raise TfmetaError(f'words is "content" or "all", not "{words}".')
    fields, terms = list(dict.fromkeys(map(column_name, _listed(by)))), _listed(about)
    if unused := [name for name in map(column_name, _listed(categories)) if name not in fields]:
        raise TfmetaError(
            f'The category "{unused[0]}" is not among the fields to compare by. Add it to --by.'
        )
    places = [] if isinstance(paths, Corpus) else [paths] if isinstance(paths, Path | str) else list(paths)
    corpus = paths if isinstance(paths, Corpus) else read_inputs(places, reading)
    require_fields([corpus], fields)

    def divide_and_search(corpus: Corpus) -> tuple[Any, Any]:
        divisions = [divide(corpus, field, list(map(column_name, _listed(categories)))) for field in fields]
        return divisions, find_topic(corpus, terms) if terms else None

    divisions, topic = divide_and_search(corpus)
    with using_encoding(reading.get("encoding")):
        review = read_review(corpus_file(Path(reviewed).expanduser())) if reviewed else None
        files = [] if model else [corpus_file(Path(place).expanduser()) for place in places]
        marked = None if model else own_marks(corpus, files, words)
    if marked:
        marker = f"the model that tagged {corpus.name}"
    else:
        from tfmeta.tagger import Tagger, load

        tagger = model if isinstance(model, Tagger) else load(model)
        marker = (
            "the bundled model" if str(model or "bundled") == "bundled" else "a model that the user chose"
        )
        marked = tag_corpus(corpus, tagger, words or "content", metadata, show_progress)
    if marked.corpus is not corpus:  # the model skipped some texts
        divisions, topic = divide_and_search(marked.corpus)
    lexicon = domains or bundled_lexicon()
    return Report(marked, analyse(marked, lexicon, divisions, topic, review), divisions, lexicon, marker)


def _listed(names: str | Sequence[str]) -> list[str]:
    return [name.strip() for name in (names.split(",") if isinstance(names, str) else names) if name.strip()]


def read_inputs(paths: Sequence[Place], reading: Mapping[str, Any]) -> Corpus:
    options: dict[str, Any] = {"metadata_file": None, "columns": {}, "tokens": {}, **reading}
    if len(paths) == 1:
        corpus = read_any(paths[0], **options)
        return corpus if corpus.name else replace(corpus, name=Path.cwd().name)
    texts = tuple(held_whole(source)[0] for source in read_texts(paths, **options)) if paths else ()
    corpus = Corpus(some((Path(path).name for path in paths), 3), texts)
    if not corpus.sentences:
        raise TfmetaError("The input holds no words. Name some files or a folder with texts.")
    return corpus


def own_marks(corpus: Corpus, paths: Sequence[Path], words: str | None) -> MarkedCorpus | None:
    saved = [path for path in paths if is_saved_output(path)]
    if saved and len(saved) < len(paths):
        raise TfmetaError(
            f"{saved[0]} is saved output of `tfmeta tag`, and other inputs are not. "
            "Tag those too, or add --model bundled to tag everything afresh."
        )
    if saved:
        return from_saved(corpus, saved, words)
    return MarkedCorpus(corpus, words or "all") if (corpus.labels != UNLABELLED).any() else None


def tag_corpus(
    corpus: Corpus, tagger: "Tagger", words: str, metadata: Mapping[str, str] | None, show_progress: bool
) -> MarkedCorpus:
    def counting(
        sentences: Iterable[TaggedSentence], advance: Callable[[int], None]
    ) -> Iterator[TaggedSentence]:
        for tagged in sentences:
            advance(len(tagged.metaphors))
            yield tagged

    sentences = tagger.tag_texts(
        [(text, text.sentences) for text in corpus.texts], words=words, metadata=metadata
    )
    with progress("Tagging", len(corpus.words)) if show_progress else nullcontext() as advance:
        return from_tagged(corpus, counting(sentences, advance) if advance else sentences, words)
