"""The contracts of the native module. The C++ API's pages describe each subject in full."""

import os
from collections.abc import Callable, Iterator, Sequence
from types import EllipsisType
from typing import Any, Literal, Protocol, TypeAlias, final

from numpy.typing import ArrayLike, DTypeLike, NDArray

__version__: str

_Shape: TypeAlias = int | tuple[int, ...] | list[int]
_Type: TypeAlias = DataType | DTypeLike
_Path: TypeAlias = str | os.PathLike[str]
_Bytes: TypeAlias = bytes | bytearray | memoryview
_Range: TypeAlias = _Shape | Range | ActiveRange | CountedRange
_Subscript: TypeAlias = int | slice | EllipsisType

class _SupportsDlpack(Protocol):
    def __dlpack_device__(self) -> tuple[Any, int]: ...

def set_logger(
    logger: Callable[[Literal["debug", "print", "warning"], str], object] | None,
) -> None:
    """Sends each message there. None is the default, which writes to the process's streams."""

@final
class DeviceInfo:
    """What a device is. `id` opens it, and a `max_shared_bytes` of 0 is no limit."""

    id: str
    name: str
    driver: str
    targets: list[str]
    features: list[str]
    memory_bytes: int
    compute_units: int
    max_group_items: int
    max_shared_bytes: int

@final
class BackendStatus:
    """One back end's devices, or the reason why it has none."""

    name: str
    devices: list[DeviceInfo]
    reason: str

def list_backends() -> list[BackendStatus]:
    """What this machine has."""

@final
class Executor:
    """One in-order queue on one device, with its memory and code. Threads may share it."""

    def __init__(
        self,
        device: str = "auto",
        *,
        threads: int = 0,
        spin_time: float = ...,
        repeatable: bool = False,
        stream: int | None = None,
        max_scatter_bytes: int = ...,
        cache: bool = True,
        cache_dir: _Path | None = None,
        cache_max_bytes: int = 0,
        arena_bytes: int = 0,
        limit_bytes: int = 0,
        max_variants: int = ...,
        print_buffer_bytes: int = ...,
    ) -> None:
        """Opens a device such as "cpu", "cuda:1" or "rpc://host:9090/cuda", and never another."""
    @property
    def info(self) -> DeviceInfo: ...
    def compile(
        self,
        source: str,
        name: str = "source.cpp",
        *,
        bounds_checks: bool = True,
        fast_math: bool = False,
        debug: bool = False,
        lanes: int = 0,
        defines: Sequence[str] = (),
        include_dirs: Sequence[_Path] = (),
    ) -> Module:
        """Compiles C++ or LLVM IR. `name` is the file that messages name."""
    def compile_file(
        self,
        path: _Path,
        *,
        bounds_checks: bool = True,
        fast_math: bool = False,
        debug: bool = False,
        lanes: int = 0,
        defines: Sequence[str] = (),
        include_dirs: Sequence[_Path] = (),
    ) -> Module:
        """The same, for a file."""
    def load(self, source: _Path | _Bytes) -> Module:
        """Loads a module file, or a library that TVM compiled, from its path or its bytes."""
    def empty(self, shape: _Shape, dtype: _Type = "float32") -> Tensor:
        """A tensor with unspecified contents. Lanes, as in "float32x3", add a last axis."""
    def zeros(self, shape: _Shape, dtype: _Type = "float32") -> Tensor:
        """The same, of zeros."""
    def upload(self, values: ArrayLike, dtype: _Type | None = None) -> Tensor:
        """A copy of the values, by default of the type that NumPy gives them."""
    def from_dlpack(self, array: _SupportsDlpack) -> Tensor:
        """Shares an array that lies on this device. Wait before you touch the array again."""
    def field(
        self, layout: Layout, dtype: _Type = "float32", *, pool_bytes: int = 0
    ) -> SparseField:
        """A field with no active cell. With a `pool_bytes` of 0, Kiln sizes its pools."""
    def record(self, body: Callable[[], object]) -> Recording:
        """Lists the commands that `body` gives this executor, and runs none."""
    def wait(self) -> None:
        """Blocks until all queued work has ended. Raises KernelError if a kernel failed."""
    def mark(self) -> Mark:
        """The point after all that is queued now."""
    def follow(self, mark: Mark) -> None:
        """Holds back later commands until the mark, which can be another executor's."""
    def native_stream(self) -> int:
        """The driver's own queue, such as a CUstream, or 0."""
    def memory_stats(self) -> MemoryStats:
        """Totals, with no wait."""
    def memory_report(self) -> str:
        """A table of each allocation and field."""
    def trim(self) -> int:
        """Gives back unused memory, and returns its bytes."""
    def start_profiling(self, *, max_events: int = ...) -> None:
        """Times every later launch, copy and compile."""
    def profile(self) -> Profile:
        """Lets queued work end, and returns the profile so far."""
    def stop_profiling(self) -> Profile:
        """The same, and turns profiling off."""

@final
class Recording:
    """Commands that `Executor.record` listed. It keeps their tensors alive."""

    @property
    def size(self) -> int: ...
    def replay(self) -> None:
        """Queues them."""

@final
class Mark:
    """A point in a queue. Once it is reached, each call here counts as a wait."""

    def poll(self) -> bool:
        """Whether it is reached."""
    def wait(self) -> None:
        """Blocks until it is."""
    def wait_for(self, seconds: float) -> bool:
        """Whether it was reached in that time."""

@final
class Tensor:
    """A strided array in one executor's memory."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def strides(self) -> tuple[int, ...]:
        """In elements."""
    @property
    def dtype(self) -> str:
        """Such as "float32" or "struct:36:4"."""
    @property
    def rank(self) -> int: ...
    @property
    def size(self) -> int: ...
    @property
    def size_bytes(self) -> int: ...
    @property
    def device(self) -> str: ...
    @property
    def address(self) -> int:
        """The device's address of the first element."""
    @property
    def is_contiguous(self) -> bool: ...
    @property
    def is_read_only(self) -> bool: ...
    def __getitem__(self, key: _Subscript | tuple[_Subscript, ...]) -> Tensor:
        """A view, by NumPy's rules for integers, slices and `...`."""
    def reshape(self, shape: _Shape) -> Tensor:
        """A view in another shape. Raises if that would need a copy."""
    def transpose(self) -> Tensor:
        """A view with its axes reversed."""
    def swapaxes(self, first: int, second: int) -> Tensor:
        """A view with two axes swapped."""
    def as_read_only(self) -> Tensor:
        """A view that cannot be written."""
    def fill(self, value: ArrayLike) -> None:
        """Queues setting every element, or every Vec or Mat on the last axes."""
    def copy_from(self, source: Tensor | ArrayLike) -> None:
        """Queues a copy from values of the same shape, which on the host are read at once."""
    def to_numpy(self) -> NDArray[Any]:
        """Waits, and returns a copy. Structs come as raw bytes, for `view(dtype)`."""
    def copy_to_async(self, array: NDArray[Any]) -> Mark:
        """Queues a read. The array is written by the first call that finds the mark reached."""
    def item(self) -> Any:
        """Waits, and returns the only element. `bool`, `int` and `float` do so too."""
    def __bool__(self) -> bool: ...
    def __int__(self) -> int: ...
    def __float__(self) -> float: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Tensor]: ...
    def __array__(
        self, dtype: DTypeLike | None = None, copy: bool | None = None
    ) -> NDArray[Any]: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...
    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """Waits, or has `stream` wait, which must then outlive the export."""

def exclusive_scan(out: Tensor, values: Tensor) -> None:
    """Queues setting `out[i]` to the sum of `values[:i]`."""

def inclusive_scan(out: Tensor, values: Tensor) -> None:
    """The same, with `values[i]`."""

def sort(keys: Tensor, values: Tensor | None = None) -> None:
    """Queues a stable, ascending sort in place. Each value moves with its key."""

def compact(out: Tensor, count: Tensor, values: Tensor, mask: Tensor) -> None:
    """Queues copying `values[mask]` to the start of `out`, and their number to a uint32."""

@final
class Range:
    """The indices from `begin` up to, but without, `end`."""

    def __init__(self, begin: _Shape, end: _Shape) -> None: ...
    @property
    def begin(self) -> tuple[int, ...]: ...
    @property
    def end(self) -> tuple[int, ...]: ...

@final
class CountedRange:
    """From 0 up to what a uint32 of rank 0 holds when the launch's turn comes."""

    def __init__(self, count: Tensor) -> None: ...

@final
class ActiveRange:
    """What is active in a field when the launch's turn comes."""

@final
class Kernel:
    """One kernel on one executor."""

    @property
    def name(self) -> str: ...
    @property
    def signature(self) -> str: ...
    def launch(self, range: _Range, /, *args: object, **kwargs: object) -> None:
        """Checks the arguments and queues the kernel. One with no index takes the range `()`."""
    def call(self, /, *args: object, **kwargs: object) -> Any:
        """Runs a kernel that has no index, waits, and returns a number, an array or bytes."""
    def function(self, range: _Range | None = None) -> Function:
        """As a packed function, by default over the shape of its first writable view."""
    def notes(self) -> list[list[str]]:
        """What the compiler chose, for each variant that launches have needed."""

@final
class Module:
    """Kernels compiled or loaded together, a library of TVM's, or any named functions."""

    @staticmethod
    def from_functions(name: str, functions: dict[str, Callable[..., object]]) -> Module: ...
    @property
    def name(self) -> str: ...
    def kernel(self, name: str) -> Kernel:
        """Finds "smooth", "sim::step" or "axpy<float>"."""
    def function(self, name: str) -> Function:
        """A function or kernel of its own, or else of its imports."""
    def function_names(self) -> list[str]:
        """Its own, kernels included."""
    def import_module(self, other: Module) -> None:
        """Adds a module in which `function` looks too."""
    def imports(self) -> list[Module]: ...

@final
class Layout:
    """The levels of a field, from the root down. Each call that adds one returns a new layout."""

    def __init__(self, axes: int) -> None: ...
    def dense(self, extents: _Shape) -> Layout:
        """Entries that are active whenever the one above them is."""
    def pointer(self, extents: _Shape) -> Layout:
        """Entries that take memory only while they are active."""
    def bitmasked(self, extents: _Shape) -> Layout:
        """Entries that always take memory, with a bit that says whether each is active."""
    def dynamic(self, max_cells: int, chunk: int = 0) -> Layout:
        """A list in each entry, along a new last axis."""
    def at(self, origin: _Shape) -> Layout:
        """The coordinates of the first cell."""
    @property
    def rank(self) -> int: ...
    @property
    def origin(self) -> tuple[int, ...]: ...
    @property
    def extents(self) -> tuple[int, ...]: ...

@final
class LevelCounts:
    """A level's entries that are active, that have memory, and that fit its pool."""

    active: int
    allocated: int
    capacity: int

@final
class SparseField:
    """Cells that take memory only where they are active. Only `counts` and `cells` wait."""

    @property
    def layout(self) -> Layout: ...
    @property
    def dtype(self) -> str: ...
    def active(self, level: int | None = None) -> ActiveRange:
        """An item for each active cell, or for each active entry of a level."""
    def deactivate_all(self) -> None:
        """Makes it as it was at first."""
    def fill(self, value: ArrayLike) -> None:
        """Sets every active cell."""
    def reserve(self, entries: int, *, level: int | None = None) -> None:
        """Makes room in a pool, by default in that of the last level which has one."""
    def counts(self) -> list[LevelCounts]:
        """For each level."""
    def to_dense(self) -> Tensor:
        """All cells, with zeros for the inactive ones."""
    def copy_to(self, dense: Tensor, first: _Shape | None = None) -> None:
        """The same, for the box of cells that starts at `first`."""
    def copy_from(self, dense: Tensor, first: _Shape | None = None) -> None:
        """Sets such a box. It activates the cells that are not zero, and deactivates none."""
    def cells(self) -> tuple[Tensor, Tensor]:
        """The active cells' int32 coordinates and their values, in no particular order."""
    def set_cells(self, coordinates: Tensor, values: Tensor) -> None:
        """Activates cells and sets them."""

@final
class DataType:
    """A data type as a packed function's argument or result."""

    def __init__(self, dtype: _Type) -> None: ...
    @property
    def name(self) -> str: ...

@final
class DeviceId:
    """A device in DLPack's numbers, by default the CPU."""

    type: int
    ordinal: int
    def __init__(self, type: int = 1, ordinal: int = 0) -> None: ...

@final
class Function:
    """A packed function: a kernel, a Python callable, or another library's or machine's."""

    def __init__(self, callable: Callable[..., object]) -> None: ...
    def __call__(self, *args: object) -> Any: ...

def register_function(
    name: str, function: Callable[..., object], *, override: bool = False
) -> None:
    """Adds a global function. A name that is taken is an error, unless `override`."""

def get_function(name: str) -> Function:
    """Raises not_found if there is none."""

def list_functions() -> list[str]:
    """The global functions' names, sorted."""

def remove_function(name: str) -> bool:
    """Returns whether there was one."""

@final
class TimeEvaluator:
    """Times a function, with the work that it queues on an executor."""

    def __init__(
        self,
        executor: Executor,
        function: Callable[..., object],
        *,
        number: int = ...,
        repeat: int = 1,
        min_time: float = 0.0,
    ) -> None: ...
    def __call__(self, *args: object) -> list[float]:
        """The seconds per call of each of `repeat` measurements."""

@final
class GraphPort:
    """An input, weight or output."""

    name: str
    dtype: str
    shape: tuple[int, ...]

@final
class Graph:
    """A graph in TVM's JSON. A port is a name or a position."""

    def __init__(
        self, executor: Executor, json: str, operators: Module, *, max_bytes: int = ...
    ) -> None: ...
    @property
    def inputs(self) -> list[GraphPort]: ...
    @property
    def outputs(self) -> list[GraphPort]: ...
    def set_input(self, port: int | str, tensor: Tensor) -> None:
        """Queues a copy."""
    def bind_input(self, port: int | str, tensor: Tensor | None) -> None:
        """Uses a row-major tensor in place. None ends that."""
    def bind_output(self, port: int | str, tensor: Tensor | None) -> None:
        """The same."""
    def get_input(self, port: int | str) -> Tensor:
        """The memory in use, not a copy."""
    def get_output(self, port: int | str) -> Tensor:
        """The same. The next run overwrites it."""
    def load_params(self, blob: _Bytes) -> None:
        """Sets the inputs that a parameter blob names."""
    def params(self) -> dict[str, Tensor]:
        """Those inputs."""
    def run(self) -> None:
        """Queues its kernels, and calls its other operators."""
    def as_module(self) -> Module:
        """With the functions of TVM's graph executor."""

def load_params(executor: Executor, blob: _Bytes) -> dict[str, Tensor]:
    """Reads TVM's parameter blob."""

def save_params(params: dict[str, Tensor]) -> bytes:
    """Waits, and writes one."""

@final
class RemoteSession:
    """Files, functions and tensors on a server of Kiln's or of TVM's. Each call is a round trip."""

    def __init__(self, url: str) -> None: ...
    def upload(self, name: str, data: _Bytes) -> None: ...
    def download(self, name: str) -> bytes: ...
    def remove(self, name: str) -> None: ...
    def load_module(self, name: str) -> Module:
        """An uploaded module file or library."""
    def function(self, name: str) -> Function:
        """One of the server's global functions."""
    def empty(self, shape: _Shape, dtype: _Type = "float32", device: DeviceId = ...) -> Tensor:
        """A tensor for this session's functions."""
    def wait(self, device: DeviceId = ...) -> None:
        """Waits for the work that calls have queued there."""
    def time(
        self,
        module: Module,
        name: str,
        *args: object,
        number: int = ...,
        repeat: int = 1,
        min_time: float = 0.0,
        device: DeviceId = ...,
    ) -> list[float]:
        """As a TimeEvaluator on the server."""

@final
class KernelProfile:
    """The launches of one kernel. Times are in seconds."""

    name: str
    count: int
    total: float
    min: float
    max: float

@final
class ProfileEvent:
    """One piece of finished work. `amount` is a launch's items or a copy's bytes."""

    kind: Literal["launch", "copy", "compile"]
    name: str
    start: float
    duration: float
    amount: int

@final
class Profile:
    """What an executor did while it was profiled. It prints as a table."""

    device: str
    kernels: list[KernelProfile]
    events: list[ProfileEvent]
    dropped_events: int
    def to_trace_json(self) -> str:
        """The events in Chrome's trace format, which Perfetto opens."""
    def save_trace(self, path: _Path) -> None:
        """Writes that to a file."""

@final
class MemoryStats:
    """An executor's memory: what live allocations use, and what it holds of the device's."""

    used_bytes: int
    peak_used_bytes: int
    reserved_bytes: int
    peak_reserved_bytes: int
    largest_free_bytes: int
    allocations: int
    slabs: int

@final
class CacheStats:
    """What this process has compiled, and what the cache spared it."""

    source_compiles: int
    source_hits: int
    image_compiles: int
    image_hits: int

def cache_stats() -> CacheStats:
    """Over all executors, since the process began."""
