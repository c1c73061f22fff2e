"""Kernels and their arguments, fields, recordings, failures and threads."""

import ctypes
import faulthandler
import json
import pickle
import sys
import threading
import types

import kiln
import numpy as np
from support import KERNELS, PARTICLE, Case


class Arguments(Case):
    def test_by_position_and_by_any_name(self):
        y, x = self.floats(0, 0), self.floats(1, 2)
        self.axpy.launch((2,), y, x, 1)
        self.axpy.launch([2], y, a=np.float32(10), x=x)
        self.check(y, [11, 22])
        out = self.executor.zeros((2, 3))
        self.sim.kernel("number").launch(kiln.Range((1, 1), (2, 3)), out, range=np.True_, self=10)
        self.check(out, [[0, 0, 0], [0, 11, 12]])

    def test_all_64_bits(self):
        y = self.executor.zeros(1, "uint64")
        self.sim.kernel("axpy<uint64_t>").launch(
            1, y, self.executor.upload([1], y.dtype), 2**64 - 1
        )
        self.assertEqual(y.item(), 2**64 - 1)

    def test_vectors_and_structs_in_and_out(self):
        self.assertEqual(
            self.sim.kernel("turn").call([[0, -1], [1, 0]], v=(2, 3)).tolist(), [-3, 2]
        )

        class Particle(ctypes.Structure):
            _fields_ = [("mass", ctypes.c_double), ("kind", ctypes.c_int8)]

        made = self.sim.kernel("make_particle").call(6)
        for particle in (made, Particle(1.5, 2), np.array([(1, 3)], PARTICLE)[0]):
            self.assertEqual(self.sim.kernel("weigh").call(particle), 3)

    def test_structs_of_views(self):
        x, v = self.floats(0), [self.floats(1), self.floats(2)]
        members = {"dt": 1, "x": x, "v": v}
        for state in ((x, v, 1), members, types.SimpleNamespace(**members)):
            self.sim.kernel("advance").launch(1, state)
        self.check(x, [9])

    def test_each_mistake_is_named(self):
        y = self.floats(0)
        advance, turn = self.sim.kernel("advance"), self.sim.kernel("turn")
        for call, pattern in (
            (lambda: self.axpy.launch(1, y, y), r"'a' was not given: axpy<float>\(Index<1>"),
            (lambda: self.axpy.launch(1, y, y, 1, 2), "takes 3 arguments, but was given 4"),
            (lambda: self.axpy.launch(1, y, y, 1, y=y), "'y' was given twice"),
            (lambda: self.axpy.launch(1, y, y, b=1), "no parameter 'b'"),
            (lambda: self.axpy.launch(1, y, np.ones(1), 1), "'x'.*ndarray.*from_dlpack"),
            (lambda: self.axpy.launch(1, y, y, None), "'a'.*NoneType"),
            (lambda: self.axpy.launch(1, y, y, 2**64), "'a'.*does not fit 64 bits"),
            (lambda: self.axpy.launch(1.0, y, y, 1), "holds integers.*float"),
            (lambda: self.axpy.launch(2**63, y, y, 1), "no integer of 64 bits"),
            (lambda: self.axpy.launch((1, 1), y, y, 1), "range of rank 1"),
            (lambda: advance.launch(1, (y, [y, "no"], 1)), r"'state.v\[1\]'.*str"),
            (lambda: advance.launch(1, {"x": y}), "'state': 'v' was not given"),
            (lambda: turn.call(np.eye(2), (1, 2)), "'by': cannot convert float64 to int32"),
            (lambda: turn.call(np.eye(2, dtype=int), (1, 2, 3)), "'v'.*Vec<int32, 3>"),
            (lambda: self.sim.kernel("weigh").call(b"short"), "structs of 16 bytes"),
        ):
            with self.subTest(pattern), self.refused(pattern):
                call()

    def test_calls_that_fail_hold_no_references(self):
        y = self.floats(0)
        before = sys.getrefcount(y)
        for _ in range(100):
            self.sim.kernel("advance").launch(1, {"x": y, "v": [y, y], "dt": 0})
            with self.refused("dt"):
                self.sim.kernel("advance").launch(1, (y, [y, y], None))
        self.assertEqual(sys.getrefcount(y), before)


class Failures(Case):
    def test_a_kernels_failure_has_its_parts_and_leaves_the_executor_working(self):
        y = self.floats(0, 0)
        self.axpy.launch(2, y, self.floats(1), 0)
        with self.refused("index 1 is outside", "kernel_failed") as caught:
            self.executor.wait()
        error = pickle.loads(pickle.dumps(caught.exception))
        self.assertIsInstance(error, kiln.KernelError)
        self.assertEqual((error.kernel, error.file, error.line), ("axpy<float>", str(KERNELS), 7))
        self.assertEqual((error.item, str(error)), ((1,), str(caught.exception)))
        self.check(y, [0, 0])

    def test_codes(self):
        with self.refused("bad.cpp:1.*NAME", "compile_failed") as caught:
            self.executor.compile("#error NAME", "bad.cpp")
        self.assertEqual(pickle.loads(pickle.dumps(caught.exception)).code, "compile_failed")
        with self.refused("abacus", "device_unavailable"):
            kiln.Executor("abacus")
        with self.refused("axpy", "not_found"):
            self.sim.kernel("axpi")
        with self.refused("bytes", "invalid_file"):
            self.executor.load(b"nonsense")
        with self.refused("", "out_of_memory"):
            kiln.Executor("cpu", limit_bytes=1 << 21).zeros(1 << 20)

    def test_prints_reach_the_logger(self):
        messages = []
        kiln.set_logger(lambda *message: messages.append(message))
        self.addCleanup(kiln.set_logger, None)
        self.sim.kernel("say").launch((), 4)
        self.executor.wait()
        self.assertIn(("print", "got 4"), messages)


class Queue(Case):
    def test_options_reach_the_compiler_and_the_device(self):
        executor = kiln.Executor("cpu", threads=3, cache=False)
        source = "#include <kernels.cpp>\nKILN_KERNEL int answer() { return N; }"
        module = executor.compile(source, defines=["N=42"], include_dirs=[KERNELS.parent])
        self.assertEqual((module.kernel("answer").call(), executor.info.compute_units), (42, 3))

    def test_a_field_in_a_recording(self):
        mass = self.executor.field(kiln.Layout(2).pointer(4).dense((2, 8)).at((-4, 0)))
        cells = self.executor.upload([[-4, 0], [3, 31], [3, 31]], "int32")
        total = self.executor.zeros((), "float64")

        @self.executor.record
        def step():
            mass.deactivate_all()
            self.sim.kernel("splat").launch(3, cells, mass)
            self.sim.kernel("total").launch(mass.active(), mass, sum=total)

        step.replay()
        step.replay()
        self.assertEqual((total.item(), mass.counts()[0].active), (6, 2))
        self.assertEqual(mass.to_dense()[7, 31].item(), 2)
        coordinates, values = mass.cells()
        values.fill(1)
        mass.set_cells(coordinates, values)
        self.assertEqual(mass.to_dense().to_numpy().sum(), 32)

    def test_an_exception_ends_a_recording(self):
        with self.assertRaises(ZeroDivisionError):
            self.executor.record(lambda: 1 / 0)
        with self.refused("inside record", "invalid_state"):
            self.executor.record(self.executor.wait)
        self.check(self.floats(1), [1])

    def test_the_profiler(self):
        y = self.floats(0, 0)
        self.executor.start_profiling()
        for _ in range(3):
            self.axpy.launch(2, y, y, 1)
        profile = self.executor.stop_profiling()
        self.assertEqual([(row.name, row.count) for row in profile.kernels], [("axpy<float>", 3)])
        self.assertTrue(0 < profile.kernels[0].min <= profile.kernels[0].total)
        self.assertEqual((profile.events[-1].kind, profile.events[-1].amount), ("launch", 2))
        self.assertIn("traceEvents", json.loads(profile.to_trace_json()))
        self.assertIn("float32[2]", self.executor.memory_report())
        self.assertIn("allocations=1,", repr(self.executor.memory_stats()))

    def test_waits_release_the_gil(self):
        """The kernel ends only once another Python thread, which is never switched to, has run."""
        faulthandler.dump_traceback_later(120, exit=True)
        self.addCleanup(faulthandler.cancel_dump_traceback_later)
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1000)
        executor = kiln.Executor("cpu", threads=2)
        meet = executor.compile_file(KERNELS).kernel("meet")
        flags, pause = np.zeros(2, "int32"), threading.Event()
        shared = executor.from_dlpack(flags)

        def answer():
            while pause.wait(0.05) or not flags[0]:
                pass
            flags[1] = 1

        for wait in (
            executor.wait,
            shared.to_numpy,
            lambda: executor.mark().wait(),
            lambda: self.assertTrue(executor.mark().wait_for(float("inf"))),
            lambda: np.from_dlpack(shared),
        ):
            flags[:] = 0
            other = threading.Thread(target=answer)
            other.start()
            meet.launch(1 << 22, shared)
            wait()
            self.assertEqual(flags.tolist(), [1, 1])
            other.join()

        # So does the end of the last handle, which waits before it lets the array go.
        flags[:] = 0
        other = threading.Thread(target=answer)
        other.start()
        meet.launch(1 << 22, shared)
        executor = shared = meet = wait = None
        other.join()

    def test_threads_share_an_executor_and_a_logger(self):
        kiln.set_logger(lambda *_: None)
        self.addCleanup(kiln.set_logger, None)
        outs = [self.executor.zeros((2, 1)) for _ in range(4)]

        def work(number):
            for _ in range(200):
                self.sim.kernel("number").launch((2, 1), outs[number], number, True)
                self.executor.from_dlpack(np.ones(1))

        threads = [threading.Thread(target=work, args=(number,)) for number in range(4)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        self.assertEqual([out[1].item() for out in outs], [0, 1, 2, 3])
