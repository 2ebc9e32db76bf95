"""Files of word vectors: indexed once, then read a row at a time. Nothing here needs TensorFlow."""

from tfmeta.vectors.index import BadTable, Subwords
from tfmeta.vectors.opening import open_table, refreshed
from tfmeta.vectors.table import VectorTable

__all__ = ["BadTable", "Subwords", "VectorTable", "open_table", "refreshed"]
