"""Times calls from TVM's client, on Kiln's server and on TVM's, which take turns."""

import statistics
import time
import unittest

import numpy as np
import tvm
import tvm_test
from tvm import rpc
from tvm_tools import HOST, kiln_server, tvm_tool

CALLS = 2000
ROUNDS = 11


def caller(port):
    session = rpc.connect(HOST, port)
    session.upload(str(tvm_test.LIBRARY))
    function = session.load_module(tvm_test.LIBRARY.name)["add_one"]
    a, b = (tvm.runtime.tensor(np.zeros(1024, "float32"), session.cpu(0)) for _ in range(2))

    def microseconds():
        start = time.perf_counter()
        for _ in range(CALLS):
            function(a, b)
        elapsed = time.perf_counter() - start
        np.testing.assert_array_equal(b.numpy(), 1)
        return 1e6 * elapsed / CALLS

    return microseconds


def measure(owner):
    callers = caller(kiln_server(owner).port), caller(tvm_tool(owner, "rpc_server").port)
    rounds = [[call() for call in callers] for _ in range(ROUNDS)]
    own, peer = map(statistics.median, zip(*rounds, strict=True))
    print(
        f"A call takes {own:.1f} µs on Kiln's server, and {peer:.1f} on TVM's: "
        f"{own / peer:.2f}x; the target is 1.00x"
    )


if __name__ == "__main__":
    tvm_test.setUpModule()
    cleaner = unittest.TestCase()
    try:
        measure(cleaner)
    finally:
        cleaner.doCleanups()
        tvm_test.tearDownModule()
