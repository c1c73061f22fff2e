"""Draws the output of `kiln-bench --device cpu --compare --json`.

python benchmarks/chart.py results.json chart.png
"""

import json
import sys
from pathlib import Path

from matplotlib.figure import Figure  # type: ignore[import-not-found, unused-ignore]

WORKLOADS = ["triad", "dot", "heat", "nbody", "mandelbrot", "lognormal", "mpm", "sparse", "launch"]
# The faster of a peer's runners counts.
PEERS = {
    "OpenMP": ("o", ["openmp-gcc", "openmp-clang"]),
    "OpenMP, tuned": ("*", ["openmp-tuned"]),
    "Taichi": ("s", ["taichi"]),
    "Warp": ("D", ["warp"]),
    "Numba": ("^", ["numba"]),
    "ISPC": ("v", ["ispc"]),
}


def main() -> None:
    lines = [json.loads(line) for line in Path(sys.argv[1]).read_text().splitlines()]
    ratios = {
        (line["runner"], line["workload"]): line["ratio"] for line in lines if "ratio" in line
    }
    figure = Figure(figsize=(8, 4), layout="constrained")
    axes = figure.subplots()
    for place, (peer, (marker, runners)) in enumerate(PEERS.items()):
        points = [
            (1 / max(found), row + (place - 2.5) / 12)
            for row, workload in enumerate(WORKLOADS)
            if (found := [ratios[name, workload] for name in runners if (name, workload) in ratios])
        ]
        if points:
            axes.scatter(*zip(*points, strict=True), marker=marker, label=peer, zorder=2)
    axes.axvline(1, color="black", linewidth=1, label="Kiln")
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_xlabel("The peer's time over Kiln's. To the right of the line, Kiln is faster.")
    axes.set_yticks(range(len(WORKLOADS)), WORKLOADS)
    axes.invert_yaxis()
    axes.grid(color="0.9", zorder=0)
    axes.legend(loc="upper right")
    figure.savefig(sys.argv[2], dpi=100)


if __name__ == "__main__":
    main()
