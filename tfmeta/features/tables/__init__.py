"""Files of word vectors: indexed once, then read a row at a time. Nothing here needs TensorFlow."""

from tfmeta.features.tables.index import BadTable, Subwords
from tfmeta.features.tables.opening import open_table, refreshed
from tfmeta.features.tables.table import Table

__all__ = ["BadTable", "Subwords", "Table", "open_table", "refreshed"]
