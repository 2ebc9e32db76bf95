"""Runs exports through libtensorflow's C API, whose loader is TF Serving's. This file is a program.

It takes the library's path, reads a list of jobs as JSON, and writes each job's replies.
"""

import ctypes
import json
import math
import sys
from ctypes import POINTER, c_bool, c_char_p, c_float, c_int, c_int32, c_int64, c_size_t, c_void_p

FLOAT, INT32, STRING, BOOL = 1, 3, 7, 10
ITEMS = {FLOAT: c_float, INT32: c_int32, BOOL: c_bool}
STRING_BYTES = 24

library = ctypes.CDLL(sys.argv[1])


class Pointer(c_void_p):
    """ctypes turns a plain c_void_p into an int, and would pass that on as 32 bits."""


class Output(ctypes.Structure):
    _fields_ = (("operation", Pointer), ("index", c_int))


def call(name, *arguments, returns=Pointer):
    function = getattr(library, f"TF_{name}")
    function.restype = returns
    return function(*arguments)


def checked(name, *arguments):
    status = call("NewStatus")
    result = call(name, *arguments, status)
    if call("GetCode", status, returns=c_int):
        sys.exit(call("Message", status, returns=c_char_p).decode())
    return result


def to_tensor(values):
    kind, size = (STRING, STRING_BYTES) if isinstance(values[0], str) else (FLOAT, 4)
    tensor = call("AllocateTensor", kind, (c_int64 * 1)(len(values)), 1, c_size_t(size * len(values)))
    for index, value in enumerate(values):
        place = Pointer(call("TensorData", tensor).value + size * index)
        if kind == FLOAT:
            c_float.from_address(place.value).value = value
        else:
            call("StringInit", place)
            call("StringCopy", place, value.encode(), c_size_t(len(value.encode())))
    return tensor


def to_lists(tensor):
    shape = [
        call("Dim", tensor, axis, returns=c_int64) for axis in range(call("NumDims", tensor, returns=c_int))
    ]
    item = ITEMS[call("TensorType", tensor, returns=c_int)]
    flat = call("TensorData", tensor, returns=POINTER(item))[: math.prod(shape)] if all(shape) else []
    return (
        flat if len(shape) == 1 else [flat[row * shape[1] : (row + 1) * shape[1]] for row in range(shape[0])]
    )


def replies(folder, inputs, outputs, requests):
    graph, tags = call("NewGraph"), (c_char_p * 1)(b"serve")
    session = checked(
        "LoadSessionFromSavedModel", call("NewSessionOptions"), None, folder.encode(), tags, 1, graph, None
    )

    def ends(names):
        parts = [name.rpartition(":") for name in names.values()]
        found = [
            Output(call("GraphOperationByName", graph, op.encode()), int(index)) for op, _, index in parts
        ]
        return (Output * len(found))(*found)

    for request in requests:
        given = (Pointer * len(inputs))(*(to_tensor(request[name]) for name in inputs))
        results = (Pointer * len(outputs))()
        feeds, fetches = (ends(inputs), given, len(inputs)), (ends(outputs), results, len(outputs))
        checked("SessionRun", session, None, *feeds, *fetches, None, 0, None)
        yield dict(zip(outputs, map(to_lists, results), strict=True))


json.dump([list(replies(**job)) for job in json.load(sys.stdin)], sys.stdout)
