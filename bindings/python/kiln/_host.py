"""Python's and NumPy's values as Kiln takes them. The native module calls these."""

import ctypes
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kiln._errors import Error

_STRUCT = "struct:"


def type_name(dtype: Any) -> str:
    """Kiln's name for a data type. A string that NumPy does not know is left to Kiln."""
    if type(dtype).__module__ == "torch":
        return str(dtype).removeprefix("torch.")
    try:
        parsed = np.dtype(dtype)
    except (TypeError, ValueError) as error:
        if isinstance(dtype, str):
            return dtype
        raise Error(f"{dtype!r} is no data type") from error
    if parsed.subdtype:
        return type_name(parsed.base) + "".join(f"x{lanes}" for lanes in parsed.shape)
    if parsed.hasobject or parsed.kind not in "biufV":
        raise Error(f"a tensor cannot hold NumPy's type {parsed}", "unsupported")
    return f"{_STRUCT}{parsed.itemsize}:{parsed.alignment}" if parsed.kind == "V" else parsed.name


def _numpy_type(name: str) -> np.dtype[Any]:
    return np.dtype(f"V{name.split(':')[1]}" if name.startswith(_STRUCT) else name)


def empty(shape: tuple[int, ...], name: str) -> NDArray[Any]:
    return np.empty(shape, _numpy_type(name))


def check_fits(array: object, shape: tuple[int, ...], name: str) -> None:
    dtype = _numpy_type(name)
    if not isinstance(array, np.ndarray) or array.shape != shape or array.dtype != dtype:
        raise Error(f"expected a NumPy array of {dtype} and shape {shape}")


def repr_of_record(record: object) -> str:
    parts = (f"{name}={getattr(record, name)!r}" for name in dir(record) if name[0] != "_")
    return f"{type(record).__name__}({', '.join(parts)})"


def plain_number(value: object) -> bool | int | float | None:
    """Python's number for one of NumPy's, and None for anything else."""
    if (
        not isinstance(value, np.generic | np.ndarray)
        or value.ndim
        or value.dtype.kind not in "biuf"
    ):
        return None
    number: bool | int | float = float(value.item()) if value.dtype.kind == "f" else value.item()
    return number


def _in_native_order(array: NDArray[Any]) -> NDArray[Any]:
    return array.astype(array.dtype.newbyteorder("="), order="C", copy=False)


def as_records(values: Any, dtype: object) -> Any:
    """Tuples become structs of a structured type, whose name alone does not give its members."""
    if isinstance(dtype, np.dtype) and dtype.names and isinstance(values, list | tuple):
        return np.array(values, dtype)
    return values


def _as_structs(values: Any, target: np.dtype[Any]) -> NDArray[Any]:
    is_bytes = isinstance(values, bytes | bytearray | ctypes.Structure)
    array = np.array(np.void(bytes(values))) if is_bytes else np.asarray(values, order="C")
    if array.dtype.kind != "V" or array.dtype.hasobject or array.itemsize != target.itemsize:
        raise Error(f"expected structs of {target.itemsize} bytes, but was given {array.dtype}")
    return _in_native_order(array)


def _converted(array: NDArray[Any], target: np.dtype[Any]) -> NDArray[Any]:
    """As for a kernel's argument, a float never becomes an integer, and each value must fit."""
    if array.dtype == target or array.size == 0:
        return array.astype(target, order="C", copy=False)
    if array.dtype.kind not in ("biuf" if target.kind == "f" else "biu"):
        raise Error(f"cannot convert {array.dtype} to {target}")
    with np.errstate(over="ignore"):
        result = array.astype(target, order="C")
    changed = np.isinf(result) & np.isfinite(array) if target.kind == "f" else result != array
    if changed.any():
        raise Error(f"{array[changed].flat[0]} does not fit {target}")
    return result


def as_array(values: Any, name: str | None) -> NDArray[Any]:
    """The values in row-major order, of the type that is named or else of their own."""
    if name is not None and name.startswith(_STRUCT):
        return _as_structs(values, _numpy_type(name))
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise Error(f"the values make no array: {error}") from error
    if array.dtype.kind == "V" and name is None:
        return _in_native_order(array)
    target = _numpy_type(name or type_name(array.dtype))
    if target.kind == "u" and array.dtype.kind == "f" and isinstance(values, list | tuple):
        # NumPy makes floats of integers on both sides of 2^63.
        exact = np.array(values, object)
        if all(isinstance(value, int) and value >= 0 for value in exact.flat):
            array = exact.astype(np.uint64)
    return _converted(array, target)
