"""Kiln's server and client against TVM's own client, server, proxy and tracker."""

import os
import socket
import struct
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import tvm
from tvm import rpc, te
from tvm_tools import HOST, free_port, kiln_server, tvm_proxy, tvm_tool, until

BIN = Path(os.environ["KILN_BIN"])
FILES = tempfile.TemporaryDirectory()
LIBRARY, ARCHIVE, MODULE, SOURCE = (
    Path(FILES.name) / f"add_one.{kind}" for kind in ("so", "tar", "kiln", "cpp")
)
KERNEL = """#include <kiln/kernel.hpp>
using namespace kiln;
KILN_KERNEL void add_one(Index<1> i, View<const float> a, View<float> b) { b[i] = a[i] + 1; }
"""


def setUpModule():
    a = te.placeholder((1024,), "float32", name="A")
    b = te.compute((1024,), lambda i: a[i] + 1, name="B")
    function = te.create_prim_func([a, b]).with_attr("global_symbol", "add_one")
    built = tvm.compile(tvm.IRModule({"add_one": function}), target="llvm")
    built.export_library(str(LIBRARY))
    built.mod.export_library(str(ARCHIVE))
    SOURCE.write_text(KERNEL)
    subprocess.run([BIN / "kiln", "build", SOURCE, "-o", MODULE], check=True)


def tearDownModule():
    FILES.cleanup()


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


class Case(unittest.TestCase):
    def check_session(self, session, files=(LIBRARY, MODULE)):
        device = session.cpu(0)
        values = np.arange(1024, dtype="float32")
        for file in files:
            session.upload(str(file))
            self.assertEqual(bytes(session.download(file.name)), file.read_bytes())
            module = session.load_module(file.name)
            a = tvm.runtime.tensor(values, device)
            b = tvm.runtime.tensor(np.zeros_like(values), device)
            times = module.time_evaluator("add_one", device, number=5, repeat=2)(a, b)
            self.assertEqual(len(times.results), 2)
            self.assertGreater(times.min, 0)
            np.testing.assert_array_equal(b.numpy(), values + 1)

    def check_large_copy(self, session):
        """It is larger than one WebSocket message may be."""
        values = np.random.default_rng(1).random((5041, 720), dtype="float32")
        np.testing.assert_array_equal(tvm.runtime.tensor(values, session.cpu(0)).numpy(), values)
        session.upload(bytearray(values.tobytes()), "large")
        self.assertTrue(bytes(session.download("large")) == values.tobytes())

    def check_our_session(self, url, error="takes 2|TypeError"):
        self.assertRegex(
            output_of(BIN / "test-remote-client", url, LIBRARY), f"(?s)^right\n.*({error})"
        )

    def check_our_device(self, url):
        run = (BIN / "kiln", "run", SOURCE, "add_one", "--range", "2", "a=zeros", "b=zeros")
        self.assertEqual(output_of(*run, "--print", "b", "--device", url), "b = [1, 1]\n")


class Direct(Case):
    def setUp(self):
        self.server = kiln_server(self)

    def test_runs_a_library_and_a_module_file(self):
        session = rpc.connect(HOST, self.server.port)
        self.check_session(session, (LIBRARY, MODULE, ARCHIVE))
        self.check_large_copy(session)
        self.check_our_device(f"rpc://{HOST}:{self.server.port}/cpu")

    def test_devices_tensors_and_errors(self):
        session = rpc.connect(HOST, self.server.port)
        self.assertTrue(session.cpu(0).exist)
        self.assertFalse(session.cl(0).exist)
        self.assertGreater(session.cpu(0).multi_processor_count, 0)
        a = tvm.runtime.tensor(np.arange(3, dtype="float32"), session.cpu(0))
        b = a.copyto(session.cpu(0))
        np.testing.assert_array_equal(b.numpy(), [0, 1, 2])
        session.upload(str(LIBRARY))
        with self.assertRaisesRegex(tvm.error.RPCError, "ValueError.*"):
            session.load_module(LIBRARY.name)["add_one"](a, b)
        with self.assertRaisesRegex(tvm.error.RPCError, "cannot name"):
            session.download("../x")
        self.check_session(session)

    def test_a_timeout_is_tvms_error_and_the_next_session_works(self):
        session = rpc.connect(HOST, self.server.port, session_timeout=1)
        until(lambda: "time limit" in self.server.log(), "the timeout")
        with self.assertRaises(tvm.error.RPCSessionTimeoutError):
            session.download("x")
        self.check_session(rpc.connect(HOST, self.server.port))

    def test_a_secret_key(self):
        key = self.server.folder / "key"
        key.write_text("sesame")
        server = kiln_server(self, "--key-file", key)
        with self.assertRaises(Exception) as refusal:
            rpc.connect(HOST, server.port, key="guess")
        self.assertNotIn("sesame", str(refusal.exception))
        self.check_session(rpc.connect(HOST, server.port, key="sesame"))


class Proxy(Case):
    def test_over_tcp_and_websocket(self):
        proxy = tvm_proxy(self)
        for key, address in (
            ("tcp", f"{HOST}:{proxy.port}"),
            ("ws", f"ws://{HOST}:{proxy.web_port}/ws"),
        ):
            with self.subTest(key):
                server = kiln_server(self, "--proxy", address, "--key", key)
                first = rpc.connect(HOST, proxy.port, key=key)
                self.check_session(rpc.connect(HOST, proxy.port, key=key))  # While the first lasts.
                self.check_session(first)
                self.check_large_copy(first)
                self.check_our_session(f"rpc://{HOST}:{proxy.port}?proxy={key}")
                self.check_our_device(f"rpc://{HOST}:{proxy.port}/cpu?proxy={key}")
                late = rpc.connect(HOST, proxy.port, key=key, session_timeout=1)
                until(lambda server=server: "time limit" in server.log(), "the timeout")
                with self.assertRaises(tvm.error.RPCSessionTimeoutError):
                    late.download("x")

    def test_our_clients_wait_for_their_turn(self):
        proxy = tvm_proxy(self)
        kiln_server(self, "--proxy", f"{HOST}:{proxy.port}", "--key", "k", "--max-sessions", 1)
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(self.check_our_session, [f"rpc://{HOST}:{proxy.port}?proxy=k"] * 4))

    def test_a_server_keeps_dialling_a_proxy_that_is_not_there(self):
        server = kiln_server(self, "--proxy", f"{HOST}:{free_port()}", "--key", "k")
        until(lambda: "dialled again: Connection refused" in server.log(), "a line")
        server.stop()
        self.assertEqual(server.process.returncode, 0)


class Tracker(Case):
    def free(self, tracker):
        return (
            rpc.connect_tracker(HOST, tracker.port)
            .summary()["queue_info"]
            .get("pool", {})
            .get("free")
        )

    def test_offers_each_free_place_again_and_again(self):
        port = free_port()
        server = kiln_server(
            self, "--tracker", f"{HOST}:{port}", "--key", "pool", "--max-sessions", 2
        )
        until(lambda: "cannot reach the tracker" in server.log(), "a line")
        tracker = tvm_tool(self, "rpc_tracker", port)
        until(lambda: self.free(tracker) == 2, "two offers")
        client = rpc.connect_tracker(HOST, port)
        session = client.request("pool")
        self.check_session(session)
        self.assertEqual(self.free(tracker), 1)
        self.check_our_session(f"rpc://{HOST}:{port}?tracker=pool")
        self.check_our_device(f"rpc://{HOST}:{port}/cpu?tracker=pool")
        with self.assertRaisesRegex(Exception, "key"):
            rpc.connect(HOST, server.port, key="pool")

        # A client that takes an offer, and never comes.
        rpc.base.sendjson(client._sock, [4, "pool", "", 1])
        self.assertEqual(rpc.base.recvjson(client._sock)[0], 0)
        self.assertEqual(self.free(tracker), 0)
        until(lambda: self.free(tracker) == 1, "a new offer")

    def test_our_client_waits_across_a_restart(self):
        tracker = tvm_tool(self, "rpc_tracker")
        with ThreadPoolExecutor(1) as pool:
            waiting = pool.submit(
                self.check_our_session, f"rpc://{HOST}:{tracker.port}?tracker=pool"
            )
            summary = rpc.connect_tracker(HOST, tracker.port).summary
            until(lambda: summary()["queue_info"].get("pool", {}).get("pending"), "a request")
            tracker.stop()
            tvm_tool(self, "rpc_tracker", tracker.port)
            kiln_server(self, "--tracker", f"{HOST}:{tracker.port}", "--key", "pool")
            waiting.result()

    def test_through_a_proxy_that_reports_to_it(self):
        tracker = tvm_tool(self, "rpc_tracker")
        proxy = tvm_proxy(self, tracker.port)
        kiln_server(self, "--proxy", f"ws://{HOST}:{proxy.web_port}", "--key", "pool")
        self.check_session(rpc.connect_tracker(HOST, tracker.port).request("pool"))
        self.check_our_device(f"rpc://{HOST}:{tracker.port}/cpu?tracker=pool")


class TvmsServer(Case):
    def test_our_client_runs_a_function_there(self):
        url = f"rpc://{HOST}:{tvm_tool(self, 'rpc_server').port}"
        self.check_our_session(url, "argument|Expected")
        with self.assertRaises(subprocess.CalledProcessError) as failure:
            self.check_our_device(url)
        self.assertIn("the server is not Kiln's", failure.exception.stderr)


class Soak(Case):
    def visit(self, port, number):
        """Uploads a file, and then leaves, or is cut off at some point of that."""

        def frame(*parts):
            return struct.pack("<Q", sum(map(len, parts))) + b"".join(parts)

        def sized(tag, data):
            return struct.pack("<iQ", tag, len(data)) + data

        stream = (
            struct.pack("<ii", 0xFF271, 7)
            + b"client:"
            + frame(struct.pack("<iQ", 2, 5), b"0.8.0", struct.pack("<i", 0))
            + frame(struct.pack("<ii", 9, 1), sized(8, b"tvm.rpc.server.upload"))
            + frame(struct.pack("<iQi", 3, 256, 2), sized(8, b"file"), sized(9, bytes(100)))
            + frame(
                struct.pack("<iiiiiiqiqiI", 13, 4, 6, 1, 0, 1, 1 << 20, 1, 64, 5, 0x10801), bytes(4)
            )
        )
        with socket.create_connection((HOST, port)) as client:
            if number % 2 == 0:
                client.sendall(stream + frame(struct.pack("<i", 1)))
                self.assertNotIn(b"error", b"".join(iter(lambda: client.recv(4096), b"")))
                return
            cut = number // 2 % len(stream) + 1
            client.sendall(stream[:cut])
            if cut >= 15:
                client.recv(1)
            client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    def test_a_thousand_connections_leave_nothing(self):
        server = kiln_server(self)
        process = psutil.Process(server.process.pid)

        def usage_after(first, last):
            for number in range(first, last):
                self.visit(server.port, number)
            until(lambda: server.log().count("\n") == last + 1, "a line for each")
            held = (
                len(process.children(recursive=True)),
                process.num_fds(),
                list(server.sessions.iterdir()),
            )
            return held, process.memory_info().rss

        held, memory = usage_after(0, 100)
        held_later, memory_later = usage_after(100, 1100)
        print(
            f"processes, descriptors and files: {held}, then {held_later}; "
            f"bytes: {memory}, then {memory_later}"
        )
        self.assertEqual(held_later, (0, held[1], []))
        self.assertLess(memory_later - memory, 200_000)
        self.assertEqual(server.log().count("closed; 5 requests"), 550)
        self.assertNotIn("crashed", server.log())


if __name__ == "__main__":
    unittest.main(warnings="ignore")
