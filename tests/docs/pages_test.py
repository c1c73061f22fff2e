"""Runs the docs' Python, commands and CMake, and checks that no block or link is left out."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy
import tvm
import tvm.rpc
from tvm_tools import HOST, kiln_server

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
BUILD = Path(os.environ["KILN_BIN"]).parent
BLOCKS = BUILD / "doc-blocks"
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
# ci/checks/fetch-content builds a project like this one, which takes a whole build of Kiln.
TOO_SLOW = {"linking/cmake-2"}


def block(name):
    return (BLOCKS / name).read_text()


def squeezed(text):
    return "".join(text.split())


def sources(*folders):
    files = (file for folder in folders for file in (ROOT / folder).rglob("*.*"))
    return "".join(file.read_text(errors="replace") for file in files if file.is_file())


class Pages(unittest.TestCase):
    def test_each_block_of_code_is_run_or_is_part_of_an_example(self):
        tests, examples = sources("tests/docs", "tests/js"), squeezed(sources("examples"))
        names = [str(path.relative_to(BLOCKS)) for path in BLOCKS.glob("*/*")]
        fences = sum(len(re.findall(r"^```\w", page.read_text(), re.M)) for page in PAGES)
        self.assertEqual(len(names), fences)
        for name in names:
            if "/sh-" not in name and name not in TOO_SLOW and f'"{name}"' not in tests:
                self.assertTrue(squeezed(block(name)) in examples, f"nothing runs {name}")

    def test_each_link_leads_somewhere(self):
        for page in PAGES:
            prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.S)
            for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
                target = page.parent / path if path else page
                self.assertTrue(target.exists(), f"{page.name}: {path}")
                if anchor:
                    titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
                    anchors = [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
                    self.assertIn(anchor, anchors, f"{page.name}: {path}")

    def test_the_readme_lists_each_page(self):
        listed = set(re.findall(r"\| \[.*?\]\((.*?)\)", (ROOT / "README.md").read_text()))
        self.assertEqual({f"docs/{page.name}" for page in ROOT.glob("docs/*.md")} - listed, set())


class InAFolder(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.enterContext(contextlib.chdir(self.folder))
        shutil.copytree(BLOCKS, self.folder, dirs_exist_ok=True)
        shutil.copy(HERE / "sim.cpp", self.folder)

    def shell(self, script, **variables):
        path = f"{BUILD / 'bin'}:{os.environ['PATH']}"
        environment = {**os.environ, "PATH": path, "KILN_DEVICE": "cpu", **variables}
        result = subprocess.run(
            ["bash", "-ec", script], env=environment, capture_output=True, text=True, check=False
        )
        self.assertEqual(result.returncode, 0, script + result.stdout + result.stderr)


class Commands(InAFolder):
    def test_each_command_of_kiln_that_needs_no_network(self):
        graph = json.loads(block("graphs/json-1"))
        graph["nodes"][0]["name"] = "data"
        graph["nodes"][1]["attrs"] = {"func_name": "soften"}
        graph["attrs"]["shape"][1] = [[1000], [1000]]
        Path("graph.json").write_text(json.dumps(graph))
        shutil.copy(BUILD / "tests/tvm/current.so", "lib.so")
        shutil.copy(BUILD / "tests/tvm/params.bin", "params.bin")
        for name in ("x", "y"):
            numpy.save(name, numpy.ones(1000, "float32"))
        script = "kiln build sim.cpp -o sim.kiln\n" + "".join(
            path.read_text() for path in sorted(BLOCKS.glob("*/sh-*"))
        )
        commands = re.findall(r"^kiln (?!serve).*", script, re.M)
        self.assertGreater(len(commands), 10)
        self.shell("\n".join(commands))
        numpy.testing.assert_allclose(numpy.load("out.npy"), numpy.tanh(1), rtol=1e-6)

    def test_structs_in_numpys_files(self):
        particles = numpy.array([(1.5, 2)], numpy.dtype("f8, i1", align=True))
        os.symlink("p.npy", "out.npy")
        names = {"numpy": numpy, "particles": particles}
        exec(block("command-line/python-1"), names)
        self.assertEqual(names["result"].tolist(), [(1.5, 2)])

    def test_tvms_client(self):
        self.shell("kiln build sim.cpp -o sim.kiln")
        names = {"numpy": numpy, "tvm": tvm, "host": HOST, "port": kiln_server(self).port}
        exec(block("rpc-protocol/python-1"), names)
        self.assertEqual(names["y"].numpy().tolist(), [3] * 8)

    @unittest.skipUnless((BUILD / "python").exists(), "the Python package was not built")
    def test_the_python_package(self):
        """The blocks check their own results."""
        names = {}
        Path("sim.cpp").write_text(block("README/cpp-1"))
        for name in ("python/python-1", "python/python-2", "python/python-3"):
            exec(block(name), names)
        exec(block("README/python-1"), names := {})
        self.assertEqual(names["y"].tolist(), [2] * 1000)


class Projects(InAFolder):
    def test_two_examples_against_an_installed_kiln(self):
        self.shell(f"cmake --install '{BUILD}' --prefix kiln")
        for name in ("channel", "poisson"):
            shutil.copytree(ROOT / "examples" / name, name)
            self.shell(f"cmake -S {name} -B out-{name} -G Ninja -DCMAKE_PREFIX_PATH=$PWD/kiln")
            self.shell(f"ninja -C out-{name}; out-{name}/{name} --size 16")

    def test_cmake_and_pkg_config_with_an_installed_kiln(self):
        self.shell(f"cmake --install '{BUILD}' --prefix kiln")
        shutil.copy("sim.cpp", "kernels.cpp")
        Path("main.cpp").write_text(
            "#include <kiln/kiln.hpp>\n"
            'int main() { kiln::Executor("cpu").system_library().kernel("smooth"); }'
        )
        for name in ("linking/cmake-1", "modules/cmake-1"):
            head = "cmake_minimum_required(VERSION 3.25)\nproject(sim CXX)\n"
            Path("CMakeLists.txt").write_text(head + block(name))
            self.shell("cmake -B out -G Ninja -DCMAKE_PREFIX_PATH=$PWD/kiln; ninja -C out; out/sim")
        Path("main.cpp").write_text(
            '#include <kiln/kiln.hpp>\nint main() { kiln::Executor("cpu"); }'
        )
        self.shell(block("linking/sh-2") + "./a.out", HOME=str(self.folder))


if __name__ == "__main__":
    unittest.main(verbosity=2, warnings="ignore")
