"""A text per file, as in the TOEFL corpus: a sentence per line, tokens between spaces, M_ before metaphors."""

from collections.abc import Mapping
from pathlib import Path

from tfmeta.corpus.building import CorpusBuilder
from tfmeta.corpus.files import lines_of, read_text
from tfmeta.corpus.labels import strip_marks


def read_essays(files: Mapping[str, Path], builder: CorpusBuilder) -> None:
    for text_id, path in files.items():
        for number, line in enumerate(lines_of(read_text(path)), 1):
            where = f"{path}, line {number}"
            builder.add(where, (text_id, str(number)), *strip_marks(line.split(), where))
    builder.forget_labels_unless_marked()
