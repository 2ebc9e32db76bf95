"""Measures what the form of a text costs in accuracy and in time.

    python benchmarks/documents.py accuracy vuamc_corpus_test.csv     # needs LibreOffice's soffice
    python benchmarks/documents.py languages CORPUS_OR_TEXTS...
    python benchmarks/documents.py speed vuamc_corpus_test.csv --model MODEL

`accuracy` takes VUA's written texts, by the genre in the metadata.csv beside the corpus.
"""

import argparse
import csv
import html
import os
import re
import subprocess
import sys
import tempfile
import textwrap
import time
from collections import Counter, deque
from itertools import cycle, islice
from pathlib import Path

import numpy as np

import tfmeta
from tfmeta.corpus import Corpus, Sentence, Text
from tfmeta.corpus.sources import read_texts
from tfmeta.tagger.texts import LANGUAGE_SAMPLE, language_of

SPACE_BEFORE_CLOSER = re.compile(r" (?=n't|'(s|re|ve|ll|d|m)\b|[.,;:!?)’])|(?<=[(‘]) ")
FINAL_STOP = re.compile(r"[.!?]+(?=’?$)")
SENTENCES_PER_PARAGRAPH = 5
OFFICE = "urn:oasis:names:tc:opendocument:xmlns"
# Justified and hyphenated, with a running head and page numbers.
FLAT_ODT = f"""<?xml version="1.0" encoding="UTF-8"?>
<office:document xmlns:office="{OFFICE}:office:1.0" xmlns:style="{OFFICE}:style:1.0"
 xmlns:text="{OFFICE}:text:1.0" xmlns:fo="{OFFICE}:xsl-fo-compatible:1.0" office:version="1.2"
 office:mimetype="application/vnd.oasis.opendocument.text">
<office:styles><style:style style:name="Body" style:family="paragraph">
<style:paragraph-properties fo:text-align="justify" fo:margin-bottom="2mm"/>
<style:text-properties fo:language="en" fo:country="US" fo:hyphenate="true"/></style:style></office:styles>
<office:automatic-styles><style:page-layout style:name="A4">
<style:page-layout-properties fo:page-width="210mm" fo:page-height="297mm" fo:margin="20mm">
<style:columns fo:column-count="COLUMNS" fo:column-gap="8mm"/></style:page-layout-properties>
<style:header-style><style:header-footer-properties fo:margin-bottom="5mm"/></style:header-style>
<style:footer-style><style:header-footer-properties fo:margin-top="5mm"/></style:footer-style>
</style:page-layout></office:automatic-styles>
<office:master-styles><style:master-page style:name="Standard" style:page-layout-name="A4">
<style:header><text:p>A running head</text:p></style:header>
<style:footer><text:p>Page <text:page-number text:select-page="current"/></text:p></style:footer>
</style:master-page></office:master-styles>
<office:body><office:text>BODY</office:text></office:body></office:document>"""


def typed(sentence):
    return SPACE_BEFORE_CLOSER.sub("", " ".join(sentence.words))


def paragraphs_of(text):
    """A sentence with no full stop, which is mostly a heading, ends its paragraph."""
    paragraphs = [[]]
    for sentence in map(typed, text.sentences):
        paragraphs[-1].append(sentence)
        if len(paragraphs[-1]) == SENTENCES_PER_PARAGRAPH or not FINAL_STOP.search(sentence):
            paragraphs.append([])
    return [" ".join(paragraph) for paragraph in paragraphs if paragraph]


def hyphenated(paragraph, width=66):
    """Break a word wherever three letters fit on the line and three are left."""
    lines = [""]
    for word in paragraph.split():
        room = width - len(lines[-1]) - 1
        if len(word) > room + 1:
            cut = min(room, len(word) - 3)
            head = word[:cut] if cut >= 3 and word[: cut + 3].isalpha() else ""
            lines[-1] += f"{head}-" if head else ""
            lines.append("")
            word = word[len(head) :]
        lines[-1] += f"{word} "
    return "\n".join(line.rstrip() for line in lines if line)


def convert(files, ending, folder):
    profile = f"-env:UserInstallation={(folder.parent / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", ending, "--outdir", folder, *files]
    subprocess.run(command, check=True, capture_output=True)
    return folder


def write_forms(texts, scratch):
    """Yield the name of each form, and the path that holds the texts in it."""

    def written(name, ending, render):
        (scratch / name).mkdir()
        for text in texts:
            (scratch / name / f"{text.id}{ending}").write_text(render(paragraphs_of(text)), "utf-8")
        return scratch / name

    def tagged(paragraphs, start, end):
        return "\n".join(start + html.escape(paragraph, quote=False) + end for paragraph in paragraphs)

    def for_office(columns):
        def render(paragraphs):
            body = tagged(paragraphs, '<text:p text:style-name="Body">', "</text:p>")
            return FLAT_ODT.replace("COLUMNS", str(columns)).replace("BODY", body)

        return sorted(written(f"office{columns}", ".fodt", render).iterdir())

    page = "<nav><a href='/'>Home</a></nav><script>let a = 1;</script>{}<footer>All rights reserved</footer>"
    yield "prose", written("prose", ".txt", "\n\n".join)
    yield "wrapped with hyphens", written("hyphens", ".txt", lambda each: "\n\n".join(map(hyphenated, each)))
    yield (
        "wrapped, no empty lines",
        written("dense", ".txt", lambda each: "\n".join(map(textwrap.fill, each))),
    )
    yield "HTML", written("html", ".html", lambda each: page.format(tagged(each, "<p>", "</p>")))
    write_table(scratch / "texts.csv", [(text.id, "\n\n".join(paragraphs_of(text))) for text in texts])
    yield "CSV", scratch / "texts.csv"
    yield "XLSX", convert(["--infilter=CSV:44,34,76", scratch / "texts.csv"], "xlsx", scratch / "xlsx")
    yield "Word", convert(documents := for_office(1), "docx", scratch / "docx")
    yield "PDF", convert(documents, "pdf", scratch / "pdf")
    yield "PDF, two columns", convert(for_office(2), "pdf", scratch / "pdf2")


def write_table(path, rows):
    with path.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows([("id", "text"), *rows])


def letters(word):
    return "".join(filter(str.isalpha, word))


def aligned(gold, found, marks):
    """Give each gold word the mark of the word that holds its first letter. A lost word has none."""
    stream = "".join(map(letters, found))
    by_letter = np.repeat(marks, [len(letters(word)) for word in found])
    position = 0
    for word in map(letters, gold):
        at = stream.find(word, position, position + 200 + len(word)) if word else -1
        position = at + len(word) if at >= 0 else position
        yield at >= 0 and by_letter[at]


def accuracy(options, scratch):
    corpus = tfmeta.read_corpus(options.paths[0])
    corpus = Corpus("", tuple(text for text in corpus.texts if text.metadata["genre"] != "conversation"))
    tagger, known = tfmeta.load(options.model), {}

    def f1(texts):
        """The forms share most sentences, so each is tagged once."""
        if new := {words for sentences in texts.values() for words in sentences} - known.keys():
            batch = [(Text("", ()), [Sentence("", words, ()) for words in sorted(new)])]
            known.update(
                (each.sentence.words, each.metaphors) for each in tagger.tag_texts(batch, words="all")
            )
        marks = []
        for text in corpus.texts:
            gold = [word for sentence in text.sentences for word in sentence.words]
            found = [word for words in texts[text.id] for word in words]
            marks += aligned(gold, found, [mark for words in texts[text.id] for mark in known[words]])
        marked, right = (np.array(each)[corpus.tracks["all_pos"]] == 1 for each in (marks, corpus.labels))
        return 2 * (marked & right).sum() / (marked.sum() + right.sum())

    def read(path):
        return {text.id: [each.words for each in sentences] for text, sentences in read_texts([path])}

    print(f"{len(corpus.texts)} texts, {len(corpus.sentences):,} sentences, {len(corpus.words):,} words")
    print(
        f"tokenised: F1 {f1({text.id: [each.words for each in text.sentences] for text in corpus.texts}):.4f}"
    )
    for name, path in write_forms(corpus.texts, scratch):
        texts = read(path)
        found = {letters("".join(words)) for sentences in texts.values() for words in sentences}
        whole = np.mean([letters("".join(each.words)) in found for each in corpus.sentences])
        print(f"{name}: F1 {f1(texts):.4f}, {whole:.1%} of sentences found whole", flush=True)

    merged = 0
    for text in corpus.texts:
        lines = "\n".join(FINAL_STOP.sub("", typed(each)) for each in text.sentences)
        (scratch / "lines.txt").write_text(lines, "utf-8")
        ((_, sentences),) = read_texts([scratch / "lines.txt"])
        merged += sum(lines.count("\n", each.spans[0][0], each.spans[-1][1]) for each in sentences)
    print(f"one per line without stops: {merged} lines run into the next")


def languages(options, scratch):
    for path in options.paths:
        texts = [list(sentences) for _, sentences in read_texts([path], tracks=False)]
        by_text = Counter(language_of(text[:LANGUAGE_SAMPLE]) for text in texts)
        by_sentence = Counter(language_of([sentence]) for text in texts for sentence in text)
        counts = (f"{each.total() - each[None]:,} of {each.total():,}" for each in (by_text, by_sentence))
        print("{}: {} texts and {} sentences refused".format(path, *counts), by_text.most_common(3))


def speed(options, scratch):
    """CPU seconds of the whole command, and of reading alone. Each short text is one sentence."""
    sentences = [
        typed(each) for each in tfmeta.read_corpus(options.paths[0]).sentences if len(each.words) > 2
    ]
    for count in (options.texts, 10 * options.texts):
        write_table(scratch / f"{count}.csv", enumerate(islice(cycle(sentences), count)))
    (scratch / "prose.txt").write_text("\n\n".join(islice(cycle(sentences), options.texts)), "utf-8")
    model = ["--model", options.model] if options.model else []
    for name in ("prose.txt", f"{options.texts}.csv") * options.repeats:
        began = os.times()
        command = [sys.executable, "-m", "tfmeta", "tag", scratch / name, *model]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        print(f"tag {name}: {sum(os.times()[2:4]) - sum(began[2:4]):.1f} s", flush=True)
    for name in ("prose.txt", f"{options.texts}.csv", f"{10 * options.texts}.csv"):
        began = time.process_time()
        deque((each for _, text in read_texts([scratch / name]) for each in text), maxlen=0)
        print(f"read {name}: {time.process_time() - began:.2f} s", flush=True)


def main():
    measures = {measure.__name__: measure for measure in (accuracy, languages, speed)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("paths", nargs="+")
    parser.add_argument("--model")
    parser.add_argument("--texts", type=int, default=100_000, help="Rows of the table that `speed` tags.")
    parser.add_argument("--repeats", type=int, default=1, help="How often `speed` tags each file.")
    parser.add_argument("--keep", type=Path, help="A new folder in which the written files stay.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = (options.keep or Path(temporary)).resolve()
        scratch.mkdir(exist_ok=True)
        measures[options.measure](options, scratch)


if __name__ == "__main__":
    main()
