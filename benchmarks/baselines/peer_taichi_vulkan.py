"""peer_taichi.py on a Vulkan device: peer_taichi_vulkan.py --device=N WORKLOAD..."""

import os
import sys

os.environ["TI_ARCH"] = "vulkan"
os.environ["TI_VISIBLE_DEVICE"] = sys.argv.pop(1).removeprefix("--device=")

import harness
import peer_taichi as p

arch = p.ti.lang.impl.current_cfg().arch
if arch != p.ti.vulkan:
    sys.exit(f"Taichi runs on {arch}, not on Vulkan")

harness.main(p.nbody, p.mandelbrot, p.lognormal, p.mpm, p.launch)
