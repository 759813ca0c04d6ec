"""Marks regions for `rankscope record`. Without the recorder it does nothing."""
import contextlib
import ctypes

_process = ctypes.CDLL(None)
_enter = getattr(_process, "rankscope_enter", lambda name: None)
_leave = getattr(_process, "rankscope_leave", lambda name: None)


@contextlib.contextmanager
def region(name):
    """Use it as `with region("solve"):`, or as `@region("solve")` on a function."""
    encoded = str(name).encode()
    _enter(encoded)
    try:
        yield
    finally:
        _leave(encoded)
