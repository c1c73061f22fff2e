"""Runs a library under Kiln and a real TVM in one process, and passes parameters between them.

one_process.py kiln|tvm LIBKILN FOLDER, where the first word says which is loaded first.
"""

import ctypes
import sys
from pathlib import Path

import numpy as np

FIRST, LIBKILN, FOLDER = sys.argv[1:]
LIBRARY = str(Path(FOLDER) / "current.so")
TENSOR = 9
INPUT = np.arange(1024, dtype="float32")


class Value(ctypes.Structure):
    _fields_ = (("kind", ctypes.c_int), ("pointer", ctypes.c_void_p), ("size", ctypes.c_size_t))


class Kiln:
    def __init__(self):
        self.api = ctypes.CDLL(LIBKILN, ctypes.RTLD_GLOBAL)
        self.api.kiln_last_error.restype = ctypes.c_char_p
        self.executor = self.create("executor_create", b"cpu", None)
        module = self.create("load", self.executor, LIBRARY.encode())
        self.function = self.create("module_function", module, b"add_one")

    def call(self, name, *arguments):
        if getattr(self.api, "kiln_" + name)(*arguments) != 0:
            raise RuntimeError(self.api.kiln_last_error().decode())

    def create(self, name, *arguments):
        handle = ctypes.c_void_p()
        self.call(name, *arguments, ctypes.byref(handle))
        return handle

    def wrap(self, array):
        shape = (ctypes.c_int64 * array.ndim)(*array.shape)
        data = ctypes.c_void_p(array.ctypes.data)
        dtype = array.dtype.name.encode()
        return self.create("tensor_wrap", self.executor, data, dtype, array.ndim, shape)

    def add_one(self, array):
        result = np.zeros_like(array)
        values = (Value * 2)(*(Value(TENSOR, self.wrap(a)) for a in (array, result)))
        self.call("call", self.function, values, ctypes.c_size_t(2), None)
        return result

    def save(self, arrays):
        names = (ctypes.c_char_p * len(arrays))(*(name.encode() for name in arrays))
        tensors = (ctypes.c_void_p * len(arrays))(*map(self.wrap, arrays.values()))
        blob = Value()
        self.call("save_params", names, tensors, ctypes.c_size_t(len(arrays)), ctypes.byref(blob))
        return ctypes.string_at(blob.pointer, blob.size)


class Tvm:
    def __init__(self):
        import tvm

        self.runtime = tvm.runtime
        self.module = tvm.runtime.load_module(LIBRARY)

    def add_one(self, array):
        result = self.runtime.tensor(np.zeros_like(array))
        self.module["add_one"](self.runtime.tensor(array), result)
        return result.numpy()


def check(runtime, error_type):
    np.testing.assert_array_equal(runtime.add_one(INPUT), INPUT + 1)
    np.testing.assert_raises_regex(error_type, "add_one.*1024|1024", runtime.add_one, INPUT[:5])


if FIRST == "kiln":
    kiln = Kiln()
    check(kiln, RuntimeError)
    real = Tvm()
else:
    real = Tvm()
    check(real, ValueError)
    kiln = Kiln()
for _ in range(2):
    check(kiln, RuntimeError)
    check(real, ValueError)

arrays = {
    "weight": np.arange(6, dtype="float32").reshape(2, 3),
    "half": np.array([1.5, -2], dtype="float16"),
    "mask": np.array([True, False]),
    "count": np.array(-7, dtype="int64"),
    "nothing": np.zeros((0, 4), dtype="uint8"),
}
loaded = real.runtime.load_param_dict(kiln.save(arrays))
assert sorted(map(str, loaded.keys())) == sorted(arrays)
for name, array in arrays.items():
    np.testing.assert_array_equal(loaded[name].numpy(), array, strict=True)
