"""Fuselage operators for PyTorch, CuPy, NumPy 2.1 or later, and any other library that has DLPack 1.x.

The build puts this file beside libfused_ops.so. With that folder on PYTHONPATH:

    changes = torch.randn(1_000_000, device="cuda")
    falls = fused_ops.drawdown(changes, out=torch.empty_like(changes))
    gains = torch.from_dlpack(fused_ops.above(changes, 0.0))
"""

import ctypes
import sys
from pathlib import Path
from typing import Any, Protocol, TypeVar

_CPU, _CUDA, _CUDA_MANAGED = 1, 2, 13  # DLDeviceType
_CUDA_DEVICE_TYPES = (_CUDA, _CUDA_MANAGED)
_LEGACY_STREAM = 1  # DLPack, like CUDA, has this number for the default stream.
_CAPSULE_NAME = b"dltensor_versioned"

_pointer = ctypes.c_void_p
_library = ctypes.CDLL(str(Path(__file__).with_name("libfused_ops.so")))
_library.fused_drawdown.argtypes = [_pointer, ctypes.c_float, _pointer, _pointer]
_library.fused_drawdown.restype = ctypes.c_char_p
_library.fused_above.argtypes = [_pointer, ctypes.c_float, ctypes.c_bool, _pointer, ctypes.POINTER(_pointer)]
_library.fused_above.restype = ctypes.c_char_p
_library.fused_delete.argtypes = [_pointer]
_library.fused_delete.restype = None

_new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, _pointer, ctypes.c_char_p, _pointer)(
    ("PyCapsule_New", ctypes.pythonapi)
)
_capsule_is_named = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_IsValid", ctypes.pythonapi)
)
_capsule_pointer = ctypes.PYFUNCTYPE(_pointer, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Tensor(Protocol):
    """A contiguous float32 array of any shape."""

    def __dlpack__(self, *, stream: Any = ..., max_version: tuple[int, int] | None = ...) -> Any: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...


_Out = TypeVar("_Out", bound=Tensor)


class FuselageError(RuntimeError):
    """Its message names the cause and the remedy."""


class Result:
    """Items that Fuselage owns, until one call of a library's from_dlpack takes them over with no copy."""

    def __init__(self, tensor: int, device: tuple[int, int]) -> None:
        self._tensor = tensor
        self._capsule = _new_capsule(tensor, _CAPSULE_NAME, None)
        self._device = device

    def __del__(self) -> None:
        if self._is_ours():
            _library.fused_delete(self._tensor)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._device

    def __dlpack__(
        self,
        *,
        stream: Any = None,  # The items are ready for any stream.
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        if max_version is None or max_version[0] < 1:
            raise BufferError("this result is a DLPack 1.x tensor. Update the library that is to take it.")
        if copy or (dl_device is not None and tuple(dl_device) != self._device):
            raise BufferError("this result can only be shared. Take it where it is, and then copy it.")
        if not self._is_ours():
            raise BufferError("this result has been taken already. Use the array that took it.")
        return self._capsule

    def _is_ours(self) -> bool:
        """A consumer renames the capsule."""
        return bool(_capsule_is_named(self._capsule, _CAPSULE_NAME))


def drawdown(changes: Tensor, *, out: _Out, scale: float = 1.0) -> _Out:
    """Writes how far the running total of scale * changes lies below its peak so far. `out` may be `changes`.

    On a GPU it runs on the current stream of the library that `changes` is from, does not wait, and can be captured.
    """
    stream = _current_stream(changes)
    source, target = _export(changes, stream), _export(out, stream)
    _check(_library.fused_drawdown(_address(source), scale, _address(target), stream))
    return out


def above(items: Tensor, limit: float, *, read_only: bool = False) -> Result:
    """The items that exceed `limit`, in their order. It waits for their number, so it cannot be captured."""
    stream = _current_stream(items)
    source = _export(items, stream)
    result = _pointer()
    _check(_library.fused_above(_address(source), limit, read_only, stream, ctypes.byref(result)))
    assert result.value is not None
    device_type, ordinal = items.__dlpack_device__()
    return Result(result.value, (_CUDA, ordinal) if device_type in _CUDA_DEVICE_TYPES else (_CPU, 0))


def _current_stream(tensor: Tensor) -> int | None:
    device_type, ordinal = tensor.__dlpack_device__()
    if device_type not in _CUDA_DEVICE_TYPES:
        return None
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch is not None and isinstance(tensor, torch.Tensor):
        return int(torch.cuda.current_stream(ordinal).cuda_stream) or _LEGACY_STREAM
    if cupy is not None and isinstance(tensor, cupy.ndarray):
        return int(cupy.cuda.get_current_stream(ordinal).ptr) or _LEGACY_STREAM
    return _LEGACY_STREAM


def _export(tensor: Tensor, stream: int | None) -> Any:
    """A capsule that keeps the tensor alive. The producer orders its own work before `stream`'s."""
    is_on_gpu = tensor.__dlpack_device__()[0] in _CUDA_DEVICE_TYPES
    return tensor.__dlpack__(stream=stream if is_on_gpu else None, max_version=(1, 0))


def _address(capsule: Any) -> int:
    if not _capsule_is_named(capsule, _CAPSULE_NAME):
        raise BufferError("the tensor's library gives no DLPack 1.x tensor. Update it.")
    return int(_capsule_pointer(capsule, _CAPSULE_NAME))


def _check(message: bytes | None) -> None:
    if message is not None:
        raise FuselageError(message.decode())
