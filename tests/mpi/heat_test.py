"""The example heat3d under Open MPI, on this machine alone."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["KILN_BUILD"])
KERNELS = Path(__file__).parents[2] / "examples/heat3d/kernels.cpp"
SIZE = 22  # Four ranks cannot share it evenly.
LAUNCHER = (
    *(os.environ["KILN_MPIRUN"], "--allow-run-as-root", "--oversubscribe"),
    *("--mca", "plm", "isolated", "--mca", "oob_tcp_if_include", "lo"),
    *("--mca", "pml", "ob1", "--mca", "btl", "self,vader"),
    *("--mca", "btl_vader_single_copy_mechanism", "none"),
)


class Heat(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def mpirun(self, ranks, *options, binding="none", cache="cache", status=0, **variables):
        own = {"KILN_CACHE_DIR": str(self.folder / cache), "KILN_THREADS": "", **variables}
        environment = {**os.environ, **own}
        command = [*LAUNCHER, "--bind-to", binding, "-n", ranks, BUILD / "bin/heat3d", *options]
        for option, value in {"--device": "cpu", "--size": SIZE, "--steps": 40}.items():
            command += [] if option in options else [option, value]
        result = subprocess.run(
            list(map(str, command)), env=environment, capture_output=True, text=True, check=False
        )
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result.stdout + result.stderr

    def threads(self, ranks, binding):
        output = self.mpirun(ranks, binding=binding)
        return [int(count) for count in re.findall(r"with (\d+) compute units", output)]

    def test_any_number_of_ranks_on_one_cold_cache_gives_the_same_field(self):
        fields = set()
        for ranks in (1, 2, 4):
            output = self.mpirun(ranks, "--save", self.folder / f"{ranks}.bin", cache=f"{ranks}")
            self.assertNotIn("kiln:", output)  # No warning about the cache.
            fields.add((self.folder / f"{ranks}.bin").read_bytes())
        self.assertEqual([len(field) for field in fields], [8 * SIZE**3])
        self.assertGreater(len(set(fields.pop())), 200)
        # What four ranks left is whole.
        self.mpirun(2, cache="4", KILN_COMPILER_LIBRARY=str(self.folder / "absent.so"))

    def test_ranks_share_the_cores(self):
        (cores,) = self.threads(1, "none")
        for ranks in (2, 3):
            threads = self.threads(ranks, "none")
            self.assertEqual((len(threads), sum(threads)), (ranks, max(cores, ranks)))
            self.assertGreaterEqual(min(threads), max(1, max(threads) - 1))
        self.assertEqual(self.threads(2, "hwthread:overload-allowed"), [1, 1])

    def test_halos_pass_while_a_pool_runs_the_interior(self):
        """At this size the interior is too large to run on the caller."""
        for ranks, threads in ((1, "1"), (2, "2")):
            options = ("--size", 128, "--steps", 5, "--save", self.folder / threads)
            self.assertIn(f"{threads} compute", self.mpirun(ranks, *options, KILN_THREADS=threads))
        self.assertTrue((self.folder / "1").read_bytes() == (self.folder / "2").read_bytes())

    def test_slabs_of_one_and_two_planes(self):
        self.assertIn("from the exact solution", self.mpirun(3, "--size", 4, "--steps", 3))

    def test_more_ranks_than_planes_is_an_error(self):
        self.assertIn("3 ranks cannot share 2 planes", self.mpirun(3, "--size", 2, status=1))

    def test_a_wrong_stencil_is_caught(self):
        planted = self.folder / "kernels.cpp"
        planted.write_text(KERNELS.read_text().replace("heat(i + 1, j, k)", "heat(i, j, k)"))
        self.assertIn("did not spread", self.mpirun(2, "--kernels", planted, status=1))

    @unittest.skipUnless("KILN_HAS_CUDA_STANDIN" in os.environ, "there is no CUDA stand-in")
    def test_each_local_rank_takes_the_next_gpu(self):
        output = self.mpirun(
            *(3, "--device", "cuda", "--size", 9, "--steps", 4),
            LD_LIBRARY_PATH=str(BUILD / "standins/cuda"),
            KILN_STANDIN_DEVICES="2",
        )
        devices = dict(re.findall(r"Rank (\d) .* on (\S+)", output))
        self.assertEqual(devices, {"0": "cuda:0", "1": "cuda:1", "2": "cuda:0"})


if __name__ == "__main__":
    unittest.main(verbosity=2)
