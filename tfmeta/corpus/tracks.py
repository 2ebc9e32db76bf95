"""Finds a corpus's token lists, and gives its sentences their tracks and gold labels."""

import logging
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import chain, product
from pathlib import Path

from tfmeta.corpus.model import ALL_POS, UNLABELLED, VERBS, Corpus, Sentence
from tfmeta.corpus.token_lists import TokenList, letters, read_token_list, sentence_of
from tfmeta.errors import ForAnotherCorpus, TfmetaError, some, suggest
from tfmeta.texts.files import files_in, read_text

logger = logging.getLogger(__name__)

TRACK_IN_NAME = {ALL_POS: r"all[-_ ]?pos", VERBS: r"verb"}
ID_START = re.compile(r'^[ "]*+([^_\n]*+)_', re.MULTILINE)
SKLL_FOLDERS = ("", "features/", "*skll*train*/", "*skll*train*/features/")


def track_of_file(path: Path) -> str | None:
    """Tell a token list by its name. An answer file looks the same inside, and must not be taken for gold."""
    name = path.name.lower()
    if re.search(r"(tokens|gold).*\.(csv|tsv|txt)$", name) and not re.search("answer|pred", name):
        return next((track for track, pattern in TRACK_IN_NAME.items() if re.search(pattern, name)), None)
    return None


def candidates(folders: Collection[Path], track: str, text_ids: Collection[str]) -> Iterator[Path]:
    starts = {text_id.partition("_")[0] for text_id in text_ids}
    for path in chain.from_iterable(map(files_in, folders)):
        # Another corpus's list is neither worth parsing nor a reason to fail.
        if track_of_file(path) == track and not starts.isdisjoint(ID_START.findall(read_text(path))):
            yield path
    homes = [folder.resolve() for folder in folders]
    for base, inner in product(sorted({*homes, *(home.parent for home in homes)}), SKLL_FOLDERS):
        yield from base.glob(f"{inner}{track}/P.jsonlines")


def names_a_text(listed: TokenList, text_ids: Collection[str]) -> bool:
    return any(sentence_of(key)[0] in text_ids for key in listed.labels)


def find_token_lists(
    folders: Collection[Path], text_ids: Collection[str], given: Mapping[str, Path | str]
) -> dict[str, TokenList]:
    """Return each track's list: the given one, or the one in `folders` that names some of the texts."""
    lists = {}
    for track, path in given.items():
        if track not in TRACK_IN_NAME:
            raise TfmetaError(
                f'--tokens takes all_pos or verbs, not "{track}".{suggest(track, TRACK_IN_NAME)}'
            )
        lists[track] = read_token_list(Path(path).expanduser())
        if not names_a_text(lists[track], text_ids):
            raise ForAnotherCorpus(
                f"{path} names no text of this corpus. Its first id is {next(iter(lists[track].labels))}; "
                f"the texts are {some(text_ids, 3)}.",
                path,
            )
    for track in TRACK_IN_NAME:
        if track not in lists:
            found = [
                each
                for each in map(read_token_list, candidates(folders, track, text_ids))
                if names_a_text(each, text_ids)
            ]
            if found:
                lists[track] = agreed_list(found, track)
    if VERBS not in lists and (content := lists.get(ALL_POS)) and content.verbs:
        lists[VERBS] = TokenList(content.path, {key: content.labels[key] for key in content.verbs})
    return lists


def agreed_list(found: list[TokenList], track: str) -> TokenList:
    best = max(found, key=lambda listed: listed.labelled)
    for other in found:
        if other.labels != best.labels if other.labelled else other.labels.keys() != best.labels.keys():
            raise TfmetaError(
                f"{best.path} and {other.path} both list {track} tokens of this corpus, and they differ. "
                f"Choose one with --tokens {track}=FILE."
            )
    return best


def with_token_lists(corpus: Corpus, lists: Mapping[str, TokenList]) -> Corpus:
    waiting = {track: ids_by_sentence(listed) for track, listed in sorted(lists.items())}

    def with_tracks(text_id: str, sentence: Sentence) -> Sentence:
        name, labels, tracks = f"{text_id}_{sentence.id}", list(sentence.labels), dict(sentence.tracks)
        for track, sentences in waiting.items():
            if keys := sentences.pop(name, None):
                tracks[track] = apply_list(lists[track], keys, sentence.words, labels)
        return Sentence(sentence.id, sentence.words, tuple(labels), tracks, sentence.spans)

    if not lists:
        return corpus
    texts = [
        replace(text, sentences=tuple(with_tracks(text.id, each) for each in text.sentences))
        for text in corpus.texts
    ]
    for track, sentences in waiting.items():
        absent = [key for keys in sentences.values() for key in keys]
        if len(absent) == len(lists[track].labels):
            raise mismatch(lists[track], absent[0], "the corpus has none of the sentences that it lists")
        if absent:
            logger.warning(
                f"{lists[track].path} lists {len(absent):,} tokens of sentences that {corpus.name} lacks "
                f"({some(absent, 2)}). They are left out of the track {track}."
            )
    return replace(corpus, texts=tuple(texts))


def ids_by_sentence(listed: TokenList) -> dict[str, list[str]]:
    sentences = defaultdict(list)
    for key in listed.labels:
        sentences[key.rpartition("_")[0]].append(key)
    return sentences


def apply_list(
    listed: TokenList, keys: list[str], words: tuple[str, ...], labels: list[int]
) -> tuple[int, ...]:
    """Fill in one sentence's gold `labels`, and return the listed positions."""
    positions = [int(key.rpartition("_")[2]) - 1 for key in keys]
    for key, position in zip(keys, positions, strict=True):
        if not 0 <= position < len(words):
            raise mismatch(listed, key, f"that sentence has the words 1 to {len(words)}")
        label, word = listed.labels[key], words[position]
        if listed.words and not letters(word).startswith(letters(listed.words[key])):
            raise mismatch(listed, key, f"that word is {word!r}, not {listed.words[key]!r}")
        if labels[position] == UNLABELLED:
            labels[position] = label
        elif label != labels[position] and label != UNLABELLED:
            raise mismatch(listed, key, f"its label is {label}, and {word!r} already has {labels[position]}")
    return tuple(sorted(positions))


def mismatch(listed: TokenList, key: str, fact: str) -> TfmetaError:
    return TfmetaError(
        f"{listed.path} does not fit the corpus at {key}: {fact}. "
        "If either was edited, make them agree, or give the right list with --tokens TRACK=FILE."
    )
