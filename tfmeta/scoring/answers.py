"""Shared-task answer files, lined up with a gold list."""

import logging
from pathlib import Path

import numpy as np

from tfmeta.corpus.learning import is_unannotated
from tfmeta.corpus.token_lists import read_labels, sentence_of
from tfmeta.errors import TfmetaError, some

logger = logging.getLogger(__name__)


class GoldList:
    """The tokens to score, with a label and a text id for each."""

    def __init__(self, path: Path, keep_unannotated: bool = False) -> None:
        self.path = path
        self._listed = read_labels(path)
        self.ids = [
            token for token in self._listed if keep_unannotated or not is_unannotated(*sentence_of(token))
        ]
        self.labels = np.array([self._listed[token] for token in self.ids])
        self.texts = [sentence_of(token)[0] for token in self.ids]
        if not self.ids:
            raise TfmetaError(f"{path} lists only tokens that were never annotated. Use --keep-unannotated.")
        if left_out := len(self._listed) - len(self.ids):
            logger.warning(
                f"Left out {left_out:,} tokens that were never annotated. --keep-unannotated keeps them."
            )

    def read_answer(self, path: Path) -> np.ndarray:
        """Return the answer's decision for each token to score, whatever the order of its rows."""
        answer = read_labels(path)
        if missing := [token for token in self.ids if token not in answer]:
            raise TfmetaError(
                f"{path} has no answer for {len(missing):,} of the {len(self.ids):,} tokens of {self.path}: "
                f"{some(missing)}.\nCheck that it answers this corpus and track, and that GOLD comes first."
            )
        if extra := [token for token in answer if token not in self._listed]:
            logger.warning(f"Not scored, as {self.path} does not list them: {some(extra, 3)} in {path}.")
        return np.array([answer[token] == 1 for token in self.ids])
