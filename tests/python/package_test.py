"""The package's types, and how a process that uses it ends."""

import ast
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import kiln
from support import KERNELS

STUB = ast.parse(Path(kiln.__file__).with_name("_native.pyi").read_text())

TYPED = """
import numpy
import kiln

executor = kiln.Executor("cpu", threads=2)
y = executor.from_dlpack(numpy.zeros(3, numpy.float32))
executor.compile("", defines=["N=1"]).kernel("k").launch((3,), y[::2], a=2.0)
shape: tuple[int, ...] = numpy.from_dlpack(y).shape
executor.zeros((2, 2), numpy.int32).copy_from([[1, 2], [3, 4]])
try:
    executor.wait()
except kiln.KernelError as error:
    line: int = error.line
executor.zeros("three")  # type: ignore[arg-type]
kiln.sort(numpy.zeros(3))  # type: ignore[arg-type]
"""

UNTIDY = """
import sys, kiln, numpy
executor = kiln.Executor("cpu")
kiln.set_logger(lambda *message: executor)
y = executor.from_dlpack(numpy.ones(1 << 20, "float32"))
kiln.register_function("holds", lambda: y)
shared = numpy.from_dlpack(executor.zeros(4))
for _ in range(50):
    executor.compile_file(sys.argv[1]).kernel("axpy<float>").launch(y.size, y, y, 1)
"""

DAEMONS = """
import threading, time, kiln, numpy
executor = kiln.Executor("cpu")
callback = kiln.Function(lambda: time.sleep(0.0001))
def repeat(action):
    while True:
        action()
for action in (executor.wait, callback, lambda: executor.upload([1]).to_numpy()):
    threading.Thread(target=repeat, args=(action,), daemon=True).start()
time.sleep(0.05)
"""


def declared(body):
    """Each public name, with its nodes."""
    names = {}
    for node in body:
        target = getattr(node, "target", None)
        if name := getattr(node, "name", None) or getattr(target, "id", None):
            names.setdefault(name, []).append(node)
    return {name: nodes for name, nodes in names.items() if name[0] != "_" or name[1] == "_"}


def named_parameters(function):
    positional = [argument.arg for argument in function.args.args if argument.arg != "self"]
    return positional, [argument.arg for argument in function.args.kwonlyargs]


class Types(unittest.TestCase):
    def compare(self, owner, body):
        names = declared(body)
        self.assertEqual(
            {name for name in names if name[0] != "_"},
            {name for name in dir(owner) if name[0] != "_"},
        )
        for name, nodes in names.items():
            native = getattr(owner, name)
            if isinstance(nodes[0], ast.ClassDef):
                self.compare(native, nodes[0].body)
            elif hasattr(native, "__nb_signature__"):
                for node, (text, *_) in zip(nodes, native.__nb_signature__, strict=True):
                    (bound,) = ast.parse(text.replace("\\", "_").replace("_=", "_") + ": ...").body
                    self.assertEqual(named_parameters(node), named_parameters(bound), text)

    def test_the_stub_has_the_native_modules_names_and_parameters(self):
        self.compare(kiln._native, STUB.body)
        self.assertEqual({*kiln.__all__}, {*declared(STUB.body), "Error", "KernelError"})

    def test_they_serve_a_strict_program(self):
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, "-m", "mypy", "--strict", "-c", TYPED]
            result = subprocess.run(
                command, cwd=folder, capture_output=True, text=True, check=False
            )
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)


class Process(unittest.TestCase):
    def test_it_ends_quietly_with_work_queued_callbacks_held_or_daemons_running(self):
        for script in (UNTIDY, DAEMONS):
            command = [sys.executable, "-c", script, KERNELS]
            result = subprocess.run(command, capture_output=True, text=True, check=False)
            self.assertEqual((result.returncode, result.stderr), (0, ""), script)

    def test_the_program_is_of_the_same_release(self):
        output = subprocess.check_output([sys.executable, "-m", "kiln", "--version"], text=True)
        self.assertEqual(output.split(), ["kiln", kiln.__version__])

    def test_a_forked_worker_goes_on_with_an_executor(self):
        tensor = kiln.Executor("cpu").upload([1, 2])
        if (child := os.fork()) == 0:
            tensor.fill(21)
            os._exit(int(tensor.to_numpy().sum()))
        self.assertEqual(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), 42)
