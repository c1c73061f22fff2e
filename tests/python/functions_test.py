"""Packed functions, graphs and remote devices."""

import ctypes
import json
import re
import subprocess
import sys
import tempfile
import weakref
from pathlib import Path

import kiln
import numpy as np
from support import KERNELS, Case

KILN = (sys.executable, "-m", "kiln")


def graph_of(operator):
    inputs = [{"op": "null", "name": name, "inputs": []} for name in ("x", "w")]
    node = {"op": "tvm_op", "name": "y", "inputs": [[0, 0], [1, 0]]}
    attributes = {
        "dltype": ["list_str", ["float32"] * 3],
        "shape": ["list_shape", [[2]] * 3],
        "storage_id": ["list_int", [0, 1, 2]],
    }
    return json.dumps(
        {
            "nodes": [*inputs, {**node, "attrs": {"func_name": operator}}],
            "arg_nodes": [0, 1],
            "heads": [[2, 0]],
            "node_row_ptr": [0, 1, 2, 3],
            "attrs": attributes,
        }
    )


class Functions(Case):
    def test_each_kind_of_value_comes_back(self):
        echo = kiln.Function(lambda value: value)
        for value in (
            None,
            True,
            -(2**63),
            2**64 - 1,
            0.5,
            "é\0😀",
            b"\xff\0",
            kiln.DeviceId(2, 1),
        ):
            self.assertEqual((type(echo(value)), echo(value)), (type(value), value))
        self.assertEqual(echo(kiln.DataType("int8x4")).name, "int8x4")
        self.assertEqual(echo(ctypes.c_void_p(8)).value, 8)
        self.assertEqual(echo(self.sim).name, str(KERNELS))
        self.assertEqual(echo(abs)(-3), 3)
        self.check(echo(self.floats(1)), [1])
        for value, pattern in (([1], "list"), (np.ones(1), "from_dlpack"), ("\ud800", "UTF-8")):
            with self.refused(pattern):
                echo(value)

    def test_an_exception_passes_through_unchanged(self):
        with self.assertRaises(KeyError):
            kiln.Function(lambda inner: inner("key"))({}.__getitem__)

    def test_the_registry_holds_a_callable_until_it_is_removed(self):
        def seven():
            return 7

        alive = weakref.ref(seven)
        kiln.register_function("test.seven", seven)
        del seven
        self.assertIn("test.seven", kiln.list_functions())
        self.assertEqual(kiln.get_function("test.seven")(), 7)
        with self.refused("test.seven"):
            kiln.register_function("test.seven", abs)
        self.assertTrue(kiln.remove_function("test.seven"))
        self.assertIsNone(alive())

    def test_a_kernel_through_an_import_and_the_timer(self):
        module = kiln.Module.from_functions("outer", {"one": lambda: 1})
        module.import_module(self.sim)
        y, x = self.floats(0, 0), self.floats(1, 1)
        timer = kiln.TimeEvaluator(
            self.executor, module.function("axpy<float>"), number=2, repeat=3
        )
        self.assertEqual(len(timer(y, x, 1)), 3)
        self.axpy.function(1)(y, x, 10)
        self.check(y, [17, 7])
        self.axpy.function()(y, x, 2**63)
        self.check(y, [2**63, 2**63])

    def test_a_graph_whose_operator_is_numpy(self):
        def add(*tensors):
            x, w, y = map(np.from_dlpack, tensors)
            np.add(x, w, out=y)

        operators = kiln.Module.from_functions("numpy", {"add": add})
        graph = kiln.Graph(self.executor, graph_of("add"), operators)
        blob = kiln.save_params({"w": self.floats(10, 20)})
        self.check(kiln.load_params(self.executor, blob)["w"], [10, 20])
        graph.load_params(blob)
        graph.set_input("x", self.floats(1, 2))
        graph.run()
        self.check(graph.get_output(0), [11, 22])
        self.assertEqual([(port.name, port.shape) for port in graph.outputs], [("y", (2,))])
        with self.refused("'y'.*absent", "not_found"):
            kiln.Graph(self.executor, graph_of("absent"), operators)


class Remote(Case):
    def setUp(self):
        command = [*KILN, "serve", "--port", "0"]
        server = self.enterContext(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        self.addCleanup(server.terminate)
        ports = (re.search(r"127.0.0.1:(\d+)", line) for line in server.stderr)
        self.url = f"rpc://127.0.0.1:{next(filter(None, ports))[1]}"

    def test_an_executor(self):
        executor = kiln.Executor(self.url + "/cpu")
        y = executor.upload([1, 2], "float32")
        executor.compile_file(KERNELS).kernel("axpy<float>").launch(2, y, executor.upload(y), a=2)
        self.check(y, [3, 6])
        with self.assertRaisesRegex(BufferError, "cannot name the memory"):
            np.from_dlpack(y)

    def test_a_session(self):
        built = Path(self.enterContext(tempfile.TemporaryDirectory())) / "sim.kiln"
        subprocess.run([*KILN, "build", KERNELS, "-o", built], check=True)
        self.assertIn("axpy<float>", kiln.Executor("cpu").load(built).function_names())
        session = kiln.RemoteSession(self.url)
        session.upload("sim.kiln", built.read_bytes())
        self.assertEqual(session.download("sim.kiln"), built.read_bytes())
        module = session.load_module("sim.kiln")
        y, x = session.empty(2), session.empty(2)
        y.copy_from([1, 2])
        x.copy_from([1, 1])
        module.function("axpy<float>")(y, x, 2.0)
        self.check(y, [3, 4])
        self.assertEqual(len(session.time(module, "axpy<float>", y, x, 2.0, repeat=2)), 2)
