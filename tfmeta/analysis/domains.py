"""Source domains: tables that give a lemma the domain of its basic meaning."""

from collections.abc import Iterable, Iterator
from csv import DictReader
from functools import cache
from pathlib import Path
from unicodedata import normalize

from tfmeta.corpus.cells import unguard
from tfmeta.corpus.pos import WORD_CLASSES
from tfmeta.errors import TfmetaError
from tfmeta.texts.tables import column_name, read_sheets

FOLDER = Path(__file__).parents[1] / "assets" / "domains"
LABELLED, INFERRED, FAMILIES = FOLDER / "labelled.csv", FOLDER / "inferred.csv", FOLDER / "families.csv"
NO_DOMAIN = ("", "NONE")


class DomainLexicon:
    """The source domain of each lemma, by word class where that matters.

    Args:
        files: Tables with the columns `lemma` and `domain`, and optionally `word_class` and `family`.
            A later table overrules an earlier one, and all overrule the bundled tables.
        bundled: Whether to start from the bundled tables.

    Example:
        >>> lexicon = DomainLexicon()
        >>> lexicon.domain("fire", "noun"), lexicon.domain("fire", "verb"), lexicon.domain("policy", "noun")
        ('FIRE', 'WEAPON', None)
    """

    def __init__(self, files: Iterable[Path | str] = (), bundled: bool = True) -> None:
        self.files, self.bundled = [Path(file).expanduser() for file in files], bundled
        # Lemma to word class to domain. The class "" stands for all others, and the domain "" for none.
        self._domains: dict[str, dict[str, str]] = {}
        self.families: dict[str, str] = {}
        if bundled:
            self.families = {row["domain"]: row["family"] for row in read_bundled(FAMILIES)}
            self._add(read_bundled(INFERRED))
            self._add(read_bundled(LABELLED))
        for path in self.files:
            self._add(_read_table(path))

    def domain(self, lemma: str, word_class: str, form: str = "") -> str | None:
        """Look up the lemma, or else the word's own `form`, or else the parts of a word like "war-torn"."""
        # A participle can have a meaning of its own, as "armed" has.
        keys = (form, lemma) if form.endswith(("ed", "ing")) else (lemma, form)
        for key in (*keys, *reversed(lemma.split("-"))):
            classes = self._domains.get(key, {})
            if (domain := classes.get(word_class, classes.get(""))) is not None:
                return domain or None
        return None

    def _add(self, rows: Iterable[dict[str, str]]) -> None:
        added: dict[str, dict[str, str]] = {}
        for row in rows:
            added.setdefault(row["lemma"], {})[row.get("word_class", "")] = row["domain"]
            if row.get("family"):
                self.families[row["domain"]] = row["family"]
        for lemma, classes in added.items():
            self._domains[lemma] = classes if "" in classes else self._domains.get(lemma, {}) | classes


@cache
def bundled_lexicon() -> DomainLexicon:
    return DomainLexicon()


def read_bundled(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as stream:
        return list(DictReader(stream))


def _read_table(path: Path) -> Iterator[dict[str, str]]:
    """Yield the rows of a user's table, spelled as in the bundled ones."""
    rows = read_sheets(path)[0]
    headers = (list(map(column_name, cells)) for _, cells in rows)
    header = next((names for names in headers if {"lemma", "domain"} <= set(names)), None)
    if header is None:
        raise TfmetaError(f"{path} is no table of domains. Its header needs the columns lemma and domain.")
    seen: dict[tuple[str, str], str] = {}
    for line, cells in rows:
        row = dict(zip(header, map(unguard, cells), strict=False))
        lemma, word_class = normalize("NFC", row.get("lemma", "")).lower(), row.get("word_class", "").lower()
        domain = row.get("domain", "").upper()
        domain = "" if domain in NO_DOMAIN else domain
        if not lemma and not domain:
            continue
        if len(lemma.split()) != 1:
            raise TfmetaError(f'{path}, line {line}: a lemma is one word, not "{lemma[:40]}".')
        if word_class not in ("", *WORD_CLASSES.values()):
            raise TfmetaError(
                f'{path}, line {line}: "{word_class[:40]}" is no word class. '
                f"Write {', '.join(WORD_CLASSES.values())}, or nothing for all."
            )
        if seen.setdefault((lemma, word_class), domain) != domain:
            raise TfmetaError(f'{path}, line {line} gives "{lemma}" a second domain. Keep one row.')
        yield {
            "lemma": lemma,
            "word_class": word_class,
            "domain": domain,
            "family": row.get("family", "").upper(),
        }
