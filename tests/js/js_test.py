"""The packed npm module, installed outside the checkout, in each Node and in Chromium."""

import functools
import gzip
import http.server
import json
import os
import queue
import shutil
import subprocess
import tempfile
import threading
import unittest
from pathlib import Path

import numpy as np
import tvm
from tvm import rpc
from tvm_tools import HOST, Process, free_port, tvm_proxy, until

BUILD = Path(os.environ["KILN_BUILD"])
FILES = BUILD / "tests/js/files"
NODES = [Path(shutil.which(node)) for node in os.environ["KILN_NODES"].split(":")]
# Where Debian keeps `ws`.
os.environ["NODE_PATH"] = "/usr/share/nodejs"


def output_of(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stdout[-20000:] + result.stderr
    return result.stdout


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for source in (Path(__file__).parent, FILES):
            shutil.copytree(source, self.folder, dirs_exist_ok=True)
        (self.folder / "package.json").write_text('{"type": "module"}')
        environment = {**os.environ, "PATH": f"{NODES[0].parent}:{os.environ['PATH']}"}
        npm = functools.partial(
            output_of,
            "npm",
            *("--offline", "--no-audit", "--no-update-notifier", "--cache=.npm"),
            cwd=self.folder,
            env=environment,
        )
        npm("install", "./" + npm("pack", BUILD / "js/package").split()[-1])

    def chromium(self, url):
        """It can resolve no name, so it reaches loopback alone."""
        return Process(
            self,
            *("chromium", "--headless", "--no-sandbox", "--disable-background-networking"),
            f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {HOST}",
            f"--user-data-dir={self.folder / 'profile'}",
            *("--no-proxy-server", "--enable-logging=stderr", url),
        )

    def serve_files(self):
        """Returns the folder's URL, and a queue of what pages post there."""
        reports = queue.Queue()

        class Handler(http.server.SimpleHTTPRequestHandler):
            def do_POST(self):
                reports.put(self.rfile.read(int(self.headers["Content-Length"])).decode())
                self.send_response(204)
                self.end_headers()

            def log_message(self, *_):
                pass

        handler = functools.partial(Handler, directory=self.folder)
        server = self.enterContext(http.server.ThreadingHTTPServer((HOST, 0), handler))
        threading.Thread(target=server.serve_forever).start()
        self.addCleanup(server.shutdown)
        return f"http://{HOST}:{server.server_port}", reports

    def report_of(self, page):
        url, reports = self.serve_files()
        browser = self.chromium(f"{url}/{page}")
        try:
            return reports.get(timeout=300)
        except queue.Empty:
            self.fail(browser.log())


class Package(Case):
    def check(self, report):
        written = sum(f.read_text().count("\ntest(") for f in self.folder.glob("*_test.js"))
        self.assertTrue(report.count("passed: ") == written > 0, report)

    def test_in_each_node(self):
        url, _ = self.serve_files()
        for node in NODES:
            with self.subTest(node):
                self.check(output_of(node, "all.js", url, cwd=self.folder))

    def test_in_chromium(self):
        self.check(self.report_of("all.html"))

    def test_the_docs_example(self):
        sim = BUILD / "doc-blocks/kernels/cpp-1"
        output_of(
            BUILD / "bin/kiln", "build", sim, "--target=wasm32", "-o", self.folder / "sim.kiln"
        )
        shutil.copy(BUILD / "doc-blocks" / "javascript/js-1", self.folder / "docs.js")
        self.assertIn("[ 2, 4, 6 ]", output_of(NODES[0], "docs.js", cwd=self.folder))

    def test_its_types_serve_a_strict_program(self):
        options = ("--strict", "--noEmit", "--target", "es2022", "--module", "nodenext")
        output_of(NODES[0], os.environ["KILN_TSC"], *options, "typed.ts", cwd=self.folder)

    def test_kernels_use_simd128(self):
        code = self.folder / "kernels.wasm"
        options = ("--target=wasm32", "--emit=native", "-o", code)
        output_of(BUILD / "bin/kiln", "build", self.folder / "kernels.cpp", *options)
        self.assertIn("f32x4.add", output_of("llvm-objdump-22", "-d", code))

    def test_it_is_under_a_megabyte_gzipped(self):
        files = (self.folder / "node_modules/kiln/src").iterdir()
        size = sum(len(gzip.compress(file.read_bytes())) for file in files)
        print(f"{size} bytes gzipped")
        self.assertLess(size, 1_000_000)

    def test_the_benchmark_agrees_with_its_baseline(self):
        lines = output_of(NODES[0], BUILD / "js/bench/main.js", "--quick").splitlines()
        self.assertEqual(len(lines), 5)

    def test_a_proxy_that_is_not_there_is_an_error(self):
        for node in NODES:
            with self.assertRaisesRegex(AssertionError, "cannot serve at ws://"):
                output_of(node, "serve.js", f"ws://{HOST}:{free_port()}", "k", "1", cwd=self.folder)


class Page(Case):
    def test_the_fluid_runs_pauses_and_resets(self):
        shutil.copytree(BUILD / "js/site", self.folder / "site")
        report = self.report_of("page.html")
        print(report)
        seen = json.loads(report)
        self.assertRegex(seen["running"]["status"], r" [1-9]\d* steps per second")
        self.assertGreater(seen["running"]["water"], 0.02)
        self.assertEqual(seen["later"], seen["paused"])
        self.assertEqual(seen["waterAfterReset"], 0)


class InNode:
    def serve(self, connections):
        self.proxy = tvm_proxy(self)
        url = f"ws://{HOST}:{self.proxy.web_port}/ws"
        self.server = Process(self, NODES[0], self.folder / "serve.js", url, "js", connections)


class InChromium:
    def serve(self, connections):
        self.proxy = tvm_proxy(self, sites=[BUILD / "js/site"])
        page = f"http://{HOST}:{self.proxy.web_port}/device.html"
        self.server = self.chromium(f"{page}?key=js&connections={connections}")


class Server:
    def check_session(self, session):
        device = session.cpu(0)
        values = np.arange(1024, dtype="float32")
        for file in (FILES / "current.wasm", FILES / "kernels.kiln"):
            session.upload(str(file))
            self.assertEqual(bytes(session.download(file.name)), file.read_bytes())
            module = session.load_module(file.name)
            a = tvm.runtime.tensor(values, device)
            b = tvm.runtime.tensor(np.zeros_like(values), device)
            times = module.time_evaluator("add_one", device, number=5, repeat=2)(a, b)
            self.assertEqual(len(times.results), 2)
            self.assertGreater(times.min, 0)
            np.testing.assert_array_equal(b.numpy(), values + 1)

    def serve_two_of_tvms_clients(self):
        self.serve(2)
        first = rpc.connect(HOST, self.proxy.port, key="js")
        self.check_session(rpc.connect(HOST, self.proxy.port, key="js"))  # While the first lasts.
        self.check_session(first)
        large = np.random.default_rng(1).bytes(12 << 20)  # More than one message may be.
        first.upload(bytearray(large), "large")
        self.assertTrue(bytes(first.download("large")) == large)
        first.upload(str(FILES / "current.o"))
        with self.assertRaisesRegex(tvm.error.RPCError, "link first"):
            first.load_module("current.o")


class NodeServer(InNode, Server, Case):
    def test_tvms_clients_are_served_and_then_it_ends(self):
        script = self.folder / "serve.js"
        start = script.read_text().partition("await runtime.serve")[0]
        script.write_text(start + (BUILD / "doc-blocks" / "javascript/js-2").read_text())
        self.serve_two_of_tvms_clients()
        self.assertEqual(self.server.process.wait(60), 0, self.server.log())


class ChromiumServer(InChromium, Server, Case):
    def test_tvms_clients_are_served_and_then_it_ends(self):
        self.serve_two_of_tvms_clients()
        until(lambda: "Done" in self.server.log(), "the page's last word")


class Conformance:
    def test_the_whole_suite(self):
        """KILN_JS_CLIENT names another command to run on the device."""
        self.serve("Infinity")
        environment = {
            "KILN_CONFORMANCE_SHRINK": "10",
            **os.environ,
            "KILN_DEVICE": f"rpc://{HOST}:{self.proxy.port}/cpu?proxy=js",
        }
        command = os.environ.get("KILN_JS_CLIENT", f"{BUILD}/bin/test-conformance --gtest_brief=1")
        try:
            print(output_of(command, shell=True, env=environment))
        finally:
            print(self.server.log()[-2000:])


class NodeConformance(InNode, Conformance, Case):
    def test_two_examples(self):
        self.serve(2)
        device = f"rpc://{HOST}:{self.proxy.port}/cpu?proxy=js"
        for example in ("channel", "poisson"):
            output_of(BUILD / "bin" / example, "--device", device, "--size=16")


class ChromiumConformance(InChromium, Conformance, Case):
    pass


if __name__ == "__main__":
    unittest.main(warnings="ignore")
