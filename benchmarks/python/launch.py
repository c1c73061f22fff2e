"""The cost of a launch from Python, in Kiln and in Warp, which take turns on the CPU.

It is the workload `launch` of kiln-bench: 1,000 launches of 1,024 items, and then a wait.
"""

import statistics
import time
from collections.abc import Callable
from typing import Any

import kiln
import warp as wp  # type: ignore[import-not-found, unused-ignore]

ITEMS, LAUNCHES, RUNS, TARGET = 1024, 1000, 21, 0.2

SOURCE = """
#include <kiln/kernel.hpp>
KILN_KERNEL void bump(kiln::Index<1> i, kiln::View<float> y) { y[i] += 1; }
"""


def bump(y: wp.array(dtype=float)) -> None:  # type: ignore[valid-type]
    i = wp.tid()
    y[i] = y[i] + 1.0


def seconds_per_launch(launch: Callable[[], object], wait: Callable[[], object]) -> float:
    start = time.perf_counter()
    for _ in range(LAUNCHES):
        launch()
    wait()
    return (time.perf_counter() - start) / LAUNCHES


def main() -> None:
    executor = kiln.Executor("cpu")
    kernel, ours = executor.compile(SOURCE).kernel("bump"), executor.zeros(ITEMS)
    wp.set_module_options({"enable_backward": False, "fast_math": True})
    wp.set_device("cpu")
    peer, theirs = wp.kernel(bump), wp.zeros(ITEMS)
    prepared = wp.launch(peer, ITEMS, [theirs], record_cmd=True)
    runners: dict[str, tuple[Callable[[], Any], Callable[[], Any]]] = {
        "Kiln, by position": (lambda: kernel.launch(ITEMS, ours), executor.wait),
        "Kiln, by name": (lambda: kernel.launch(ITEMS, y=ours), executor.wait),
        "Warp": (lambda: wp.launch(peer, ITEMS, [theirs]), wp.synchronize),
        "Warp, a prepared launch": (prepared.launch, wp.synchronize),
    }

    runs = [[seconds_per_launch(*runner) for runner in runners.values()] for _ in range(RUNS + 1)]
    if {*ours.to_numpy(), *theirs.numpy()} != {2 * LAUNCHES * (RUNS + 1)}:
        raise SystemExit("the launches gave a wrong result")
    medians = dict(zip(runners, map(statistics.median, zip(*runs[1:], strict=True)), strict=True))
    for name, seconds in medians.items():
        print(f"{name:24} {seconds * 1e6:6.2f} µs  {seconds / medians['Warp']:.3f} of Warp's time")
    print(f"The target is {TARGET}.")


if __name__ == "__main__":
    main()
