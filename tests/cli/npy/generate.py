"""Writes the .npy files in this folder with NumPy itself. Run it from anywhere."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

FOLDER = Path(__file__).parent


def save(name: str, array: NDArray[Any], version: tuple[int, int] | None = None) -> None:
    with (FOLDER / f"{name}.npy").open("wb") as file:
        np.lib.format.write_array(file, array, version)


def main() -> None:
    grid = np.arange(6, dtype="<f4").reshape(2, 3)
    for major in (1, 2, 3):
        save(f"grid_v{major}", grid, (major, 0))
    save("grid_big_endian", grid.astype(">f4"))
    save("grid_fortran", np.asfortranarray(grid))
    save("cube_fortran_big_endian", np.asfortranarray(np.arange(24, dtype=">i2").reshape(2, 3, 4)))
    save("rank0", np.array(2.5, dtype="<f4"))
    save("empty", np.zeros((0,), dtype="<f4"))
    save("empty_grid", np.zeros((2, 0), dtype="<f4"))
    save("bool", np.array([True, False, True]))
    for kind in ("int", "uint", "float"):
        for bits in (16, 32, 64) if kind == "float" else (8, 16, 32, 64):
            save(f"{kind}{bits}", np.array([1, 2, 100], dtype=f"{kind}{bits}"))

    particles = np.array([(1.5, 7), (2.5, 8)], dtype=[("mass", "<f4"), ("id", "<i4")])
    save("raw", particles.view("V8"))
    save("structured", particles)
    save("complex", np.array([1 + 2j]))
    save("strings", np.array(["a"]))
    save("dates", np.array(["2020-01-01"], dtype="datetime64[D]"))
    save("objects", np.array([None], dtype=object))
    save("rank9", np.zeros((1,) * 9, dtype="<f4"))


if __name__ == "__main__":
    main()
