"""Names for results that depend on everything that went into them."""

import dataclasses
import hashlib
import json
from collections.abc import Mapping
from typing import Any

import numpy as np


def digest(value: object) -> str:
    """Hash JSON values, arrays, mappings and dataclasses by their content."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=_as_json).encode()).hexdigest()[:20]


def _as_json(value: Any) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return [value.dtype.str, value.shape, hashlib.sha256(np.ascontiguousarray(value).data).hexdigest()]
    if isinstance(value, Mapping):
        return dict(value)
    return [getattr(value, field.name) for field in dataclasses.fields(value)]
