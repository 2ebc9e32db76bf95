"""A sentence per line, with its metaphors in brackets."""

from collections.abc import Iterable, Iterator
from itertools import compress
from operator import add

import click

from tfmeta.corpus.tagged import TaggedSentence, spaces
from tfmeta.reports.console import WORDS, counted, printable
from tfmeta.reports.writers import Output
from tfmeta.reports.writers.parts import by_text

OWN_BRACKETS = str.maketrans({"[": r"\[", "]": r"\]"})


def bracketed(sentences: Iterable[TaggedSentence], output: Output) -> Iterator[str]:
    marked, own_brackets = 0, False
    for text_id, members in by_text(sentences):
        yield f"# {printable(text_id)}\n"
        for tagged in members:
            shown = list(tagged.sentence.words)
            letters = "".join(shown)
            if "[" in letters or "]" in letters:
                shown, own_brackets = [word.translate(OWN_BRACKETS) for word in shown], True
            if not letters.isprintable():
                shown = list(map(printable, shown))
            for position in compress(range(len(shown)), tagged.metaphors):
                mark = f"[{shown[position]}]"
                shown[position] = click.style(mark, fg="magenta", bold=True) if output.terminal else mark
                marked += 1
            yield "".join(map(add, spaces(tagged.sentence), shown)) + "\n"
        yield "\n"
    note = " A bracket after a backslash is the writer's own." if own_brackets else ""
    yield f"{counted(marked, 'metaphor')} in brackets, among {WORDS[output.words]}.{note}\n"
