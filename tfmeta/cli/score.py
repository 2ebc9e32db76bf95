"""`tfmeta score`"""

from pathlib import Path

import click

from tfmeta.cli.options import json_option, unannotated_options

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command("score")
@click.argument("gold", type=FILE)
@click.argument("answer", type=FILE)
@click.option("--against", type=FILE, metavar="OTHER_ANSWER", help="Test ANSWER's F1 minus this file's.")
@unannotated_options
@json_option
def command(gold: Path, answer: Path, against: Path | None, keep_unannotated: bool, as_json: bool) -> None:
    """Score a shared-task answer file.

    GOLD and ANSWER both have rows of id,label. Every token of GOLD needs exactly one answer.
    """
    from tfmeta.corpus.model import ALL_TOKENS
    from tfmeta.reports.console import print_json
    from tfmeta.reports.scores import print_comparison, print_scores
    from tfmeta.scoring.answers import GoldList
    from tfmeta.scoring.comparison import compare, confusion_by_text
    from tfmeta.scoring.metrics import score

    listed = GoldList(gold, keep_unannotated)
    paths = [answer, against] if against else [answer]
    answers = [listed.read_answer(path) for path in paths]
    scores = [score(listed.labels, predicted) for predicted in answers]
    comparison = compare(*confusion_by_text(listed.labels, answers, listed.texts)) if against else None
    if as_json:
        tracks = [{"tracks": {ALL_TOKENS: one.as_json()}} for one in scores]
        compared = {"against": tracks[1], "comparison": comparison.as_json()} if comparison else {}
        print_json(tracks[0] | compared)
        return
    names = [path.name for path in paths]
    print_scores(
        "Answer", dict(zip(names if len(set(names)) == len(names) else map(str, paths), scores, strict=True))
    )
    if comparison:
        print_comparison(comparison, len(set(listed.texts)))
