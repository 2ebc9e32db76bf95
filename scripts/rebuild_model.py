"""Trains the bundled model: a teacher of five RoBERTa-large networks, `compact` as its student, and then
an epoch in which the student teaches itself to read through spelling errors.

    tfmeta fetch vua && tfmeta fetch vua-test
    python scripts/rebuild_model.py vua vua-test unlabelled.txt work

unlabelled_text.py writes the text. The models are kept in the last folder, and a finished one is not trained
again. This needs a GPU: on two cores it would take days.
"""

import time
from dataclasses import replace
from pathlib import Path

import click

import tfmeta
from tfmeta.tagger import Tagger
from tfmeta.tagger.folder import BUNDLED

TEACHER = {
    "pretrained": "hf://FacebookAI/roberta-large",
    "transformer_learning_rate": 3e-5,
    "layer_decay": 0.93,
    "ensemble": 5,
    "validation_share": 0.1,  # the same texts then validate the student
}
SPELLING = {
    "spelling_noise": 0.25,
    "teacher_share": 1,
    "labelled_repeats": 1,
    "batch_size": 64,
    "sorted_batches": 4,
    "transformer_learning_rate": 1e-4,
    "epochs": 1,
}
SPELLING_SENTENCES = 25_000
LIMITS = (
    "For English only. Its labels come from British text, most of it edited, and follow MIPVU, "
    "which counts conventional metaphors too. It reads one sentence at a time."
)
TERMS = (
    "For non-commercial use only, as the VU Amsterdam Metaphor Corpus (Steen et al. 2010) is. "
    "It starts from all-MiniLM-L6-v2 (Apache-2.0), and its teacher from RoBERTa-large (MIT). "
    "The unlabelled text is from NLTK's data, and includes the Brown Corpus (non-commercial), "
    "Reuters-21578, Distribution 1.0 (research only), Pang and Lee's film reviews (CC BY 4.0) and the "
    "examples of WordNet 3.0 (copyright 2006, Princeton University). The model holds none of these texts."
)


def described(student: Tagger, test: str) -> Tagger:
    corpus = tfmeta.read_corpus(test)
    student.tag("This traces the network before it is timed.")
    began = time.perf_counter()
    scores = student.evaluate(corpus).as_json()["tracks"]
    notes = {
        "test": {Path(corpus.name).name: scores},
        "words_per_second": round(len(corpus.labels) / (time.perf_counter() - began), -2),
        "language": "en",
        "limits": LIMITS,
        "terms": TERMS,
    }
    return Tagger(replace(student.state, card=student.card | notes))


@click.command(help=__doc__)
@click.argument("train")
@click.argument("test")
@click.argument("unlabelled", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("work", type=click.Path(file_okay=False, path_type=Path))
def main(train: str, test: str, unlabelled: Path, work: Path) -> None:
    def trained(name: str, **recipe: object) -> Path:
        if not (work / name).exists():
            tfmeta.train(train, out=work / name, on_epoch=click.echo, **recipe)
        return work / name

    teacher = trained("teacher", preset="accurate", **TEACHER)
    student = trained("student", preset="compact", teacher=teacher, unlabelled=unlabelled)
    sample = work / "sample.txt"
    sample.write_text("\n\n".join(unlabelled.read_text("utf-8").split("\n\n")[:SPELLING_SENTENCES]), "utf-8")
    speller = trained("speller", from_model=student, teacher=student, unlabelled=sample, **SPELLING)
    described(tfmeta.load(speller), test).save(BUNDLED, overwrite=True)


if __name__ == "__main__":
    main()
