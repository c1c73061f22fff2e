import contextlib
import unittest
from pathlib import Path

import kiln
import numpy as np

KERNELS = Path(__file__).with_name("kernels.cpp")
PARTICLE = np.dtype([("mass", "f8"), ("kind", "i1")], align=True)


class Case(unittest.TestCase):
    def setUp(self):
        self.executor = kiln.Executor("cpu")
        self.sim = self.executor.compile_file(KERNELS)
        self.axpy = self.sim.kernel("axpy<float>")

    def floats(self, *values):
        return self.executor.upload(values, "float32")

    def check(self, tensor, expected):
        self.assertEqual(tensor.to_numpy().tolist(), expected)

    @contextlib.contextmanager
    def refused(self, pattern, code="invalid_argument"):
        with self.assertRaisesRegex(kiln.Error, pattern) as caught:
            yield caught
        self.assertEqual(caught.exception.code, code)
