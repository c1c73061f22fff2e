"""Compiles the tests' libraries with TVM, and saves a parameter blob, in the folder given.

Given a wasm-ld too, it compiles them for WebAssembly.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
import tvm
from tvm import te
from tvm.script import tirx as T


def named(function, name):
    return function.with_attr("global_symbol", name)


def elementwise(name, dtype, body, inputs=1, size=None, parallel=False):
    n = size or te.var("n")
    sources = [te.placeholder((n,), dtype, name=f"A{i}") for i in range(inputs)]
    result = te.compute((n,), lambda i: body(*(source[i] for source in sources)), name="B")
    function = named(te.create_prim_func([*sources, result]), name)
    if not parallel:
        return function
    schedule = tvm.s_tir.Schedule(function)
    (loop,) = schedule.get_loops(schedule.get_sblock("B"))
    outer, inner = schedule.split(loop, [None, 16])
    schedule.parallel(outer)
    schedule.vectorize(inner)
    return named(schedule.mod["main"], name)


def reversed_squares():
    """Its temporary is too large for the stack, so it asks for workspace."""
    source = te.placeholder((4096,), "float32", name="A")
    squares = te.compute((4096,), lambda i: source[i] * source[i], name="S")
    result = te.compute((4096,), lambda i: squares[4095 - i], name="B")
    return named(te.create_prim_func([source, result]), "reversed_squares")


@T.prim_func
def weigh(count: T.int64, weight: T.float64) -> T.float64:
    return T.Cast("float64", count) * weight


@T.prim_func
def call_out(x: T.Buffer((4,), "float32"), code: T.int64) -> T.int64:
    return T.call_packed("test.callee", x, code, "hello", dtype="int64")


def build_for_wasm(module, path, linker):
    target = {"kind": "llvm", "mtriple": "wasm32-unknown-unknown-wasm", "mattr": ["+simd128"]}
    objects = path.with_suffix(".o")
    tvm.compile(module, target=target).mod.write_to_file(str(objects))
    flags = ("-shared", "--experimental-pic", "--import-undefined")
    subprocess.run([linker, *flags, objects, "-o", path], check=True)


def main():
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    functions = [
        elementwise("add_one", "float32", lambda a: a + 1, size=1024, parallel=True),
        elementwise("add", "float32", lambda a, b: a + b, inputs=2),
        elementwise("add_halves", "float16", lambda a, b: a + b, inputs=2),
        elementwise("is_positive", "float32", lambda a: a > 0),
        elementwise("add_lanes", "float32x4", lambda a, b: a + b, inputs=2),
        elementwise("soften", "float32", te.tanh),
        reversed_squares(),
        named(weigh, "weigh"),
        named(call_out, "call_out"),
    ]
    module = tvm.IRModule({str(f.attrs["global_symbol"]): f for f in functions})
    if len(sys.argv) > 2:
        build_for_wasm(module, folder / "current.wasm", sys.argv[2])
    else:
        tvm.compile(module, target="llvm").export_library(str(folder / "current.so"))

    params = {
        "weight": np.arange(6, dtype="float32").reshape(2, 3),
        "mask": np.array([True, False]),
        "half": np.array(1.5, dtype="float16"),
    }
    tensors = {name: tvm.runtime.tensor(array) for name, array in params.items()}
    (folder / "params.bin").write_bytes(tvm.runtime.save_param_dict(tensors))


if __name__ == "__main__":
    main()
