"""Cut the bundled English table from a whole one. Usage: bundled_vectors.py WHOLE_TABLE OUT

WHOLE_TABLE holds the vectors of spaCy's en_core_web_lg 3.8.0 in their own order. Words are chosen by their
frequency in general English, which needs `pip install wordfreq`. No corpus of metaphors has a say.
"""

import sys
from itertools import chain, islice
from pathlib import Path

import numpy as np
import wordfreq

from tfmeta.vectors import open_table, quantised

WORDS = 60_000
# wordfreq lists no punctuation, clitics or numbers. The whole table's commonest entries supply them.
COMMONEST = 5_000


def main(source: str, out: str) -> None:
    table = open_table(source)
    spellings = [word.decode() for word in table.words(0, table.word_count)]
    row_of = {word: row for row, word in enumerate(spellings)}
    by_frequency = chain(map(str.lower, spellings[:COMMONEST]), wordfreq.iter_wordlist("en"))
    words = list(islice(filter(row_of.__contains__, dict.fromkeys(by_frequency)), WORDS))
    packed = quantised.pack(table.read_rows(np.array([row_of[word] for word in words])))
    records = (word.encode() + b" " + row.tobytes() for word, row in zip(words, packed, strict=True))
    Path(out).write_bytes(quantised.MAGIC + f"{len(words)} {table.size}\n".encode() + b"".join(records))


if __name__ == "__main__":
    main(*sys.argv[1:])
