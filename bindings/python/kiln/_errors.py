"""The exceptions that Kiln raises."""

from typing import Literal, get_args

# In the order of kiln::ErrorCode.
Code = Literal[
    "invalid_argument",
    "invalid_state",
    "not_found",
    "compile_failed",
    "kernel_failed",
    "out_of_memory",
    "device_unavailable",
    "device_lost",
    "unsupported",
    "invalid_file",
    "io",
    "internal",
    "call_failed",
]


class Error(RuntimeError):
    """Every failure that Kiln reports. `code` says what kind it is."""

    __module__ = "kiln"

    def __init__(self, message: str, code: Code = "invalid_argument") -> None:
        super().__init__(message)
        self.code = code


class KernelError(Error):
    """A failed assert, bounds check or integer division in a kernel."""

    __module__ = "kiln"

    def __init__(
        self, message: str, kernel: str, file: str, line: int, item: tuple[int, ...], reason: str
    ) -> None:
        super().__init__(message, "kernel_failed")
        self.kernel = kernel
        self.file = file
        self.line = line
        self.item = item
        self.reason = reason

    def __reduce__(self) -> tuple[type["KernelError"], tuple[object, ...]]:
        """So that it can leave a worker process."""
        return type(self), (str(self), self.kernel, self.file, self.line, self.item, self.reason)


def from_number(message: str, code: int) -> Error:
    return Error(message, get_args(Code)[code - 1])
