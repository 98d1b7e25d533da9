"""The decorators that compile hot loops. This is the only module that imports numba.

numba's own cache misses an edit to a helper in another file and ignores NUMBA_BOUNDSCHECK, so each
module's kernels are cached in a folder named by that flag and by every source that it imports.
"""

import functools
import hashlib
import os
import re
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import event
from numba.extending import register_jitable

from windthrow.core import maths, random

_Function = TypeVar("_Function", bound=Callable[..., Any])
_SOURCES = Path(__file__).resolve().parents[2]
_IMPORT = re.compile(rb"^from (windthrow[\w.]*) import (\([^)]*|.*)", re.MULTILINE)
_CACHE_SETTING = threading.Lock()


def kernel(function: _Function) -> _Function:
    """Compile an entry point that Python calls. It releases the GIL and may allocate."""
    folder = _cache_folder(function.__module__)
    compile_lazily = numba.njit(
        cache=folder is not None, nogil=True, error_model="numpy", no_cfunc_wrapper=True
    )
    with _CACHE_SETTING:  # numba reads its global setting when it wraps the function
        users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            return cast(_Function, compile_lazily(function))
        finally:
            numba.config.CACHE_DIR = users_folder


def helper(function: _Function) -> _Function:
    """Let kernels call `function`; called from Python it stays plain Python.

    A helper compiles and runs without reference counts, so it must neither allocate an array nor
    return one. It returns numbers and tuples of numbers, and writes into the arrays it is given.
    """
    register_jitable(error_model="numpy", no_cfunc_wrapper=True, _nrt=False)(function)
    return function


def builder(function: _Function) -> _Function:
    """A `helper` that may allocate and return arrays, and so takes longer to compile."""
    register_jitable(error_model="numpy", no_cfunc_wrapper=True)(function)
    return function


@contextmanager
def on_first_compile(notify: Callable[[], None]) -> Iterator[None]:
    """Call `notify` once if, inside the block, a kernel has to be compiled and not just loaded."""

    class FirstCompile(event.Listener):  # type: ignore[misc]
        told = False

        def on_start(self, _: object) -> None:
            if not self.told:
                self.told = True
                notify()

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", FirstCompile()):
        yield


@functools.cache
def cache_root() -> Path | None:
    """The folder of compiled kernels, or None where it cannot be written."""
    root = Path(os.environ.get("WINDTHROW_CACHE") or platformdirs.user_cache_dir("windthrow"))
    try:
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except OSError:
        return None
    return root


@functools.cache
def _cache_folder(module: str) -> Path | None:
    root = cache_root()
    reached, pending = {module}, [module]
    while pending:
        imported = _read_module(pending.pop())[1] - reached
        reached |= imported
        pending += imported
    if root is None or not _read_module(module)[0]:
        return None
    state = hashlib.sha256(os.environ.get("NUMBA_BOUNDSCHECK", "").encode())
    for name in sorted(reached):
        state.update(_read_module(name)[0])
    return root / state.hexdigest()[:16]


@functools.cache
def _read_module(module: str) -> tuple[bytes, frozenset[str]]:
    """A module's source, empty if it has none, and the windthrow modules that it may import."""
    try:
        source = _SOURCES.joinpath(*module.split(".")).with_suffix(".py").read_bytes()
    except OSError:
        return b"", frozenset()
    imports = set()
    for package, names in _IMPORT.findall(source):
        imports.add(package.decode())
        imports.update(f"{package.decode()}.{name}" for name in re.findall(r"\w+", names.decode()))
    return source, frozenset(imports)


def _share_with_kernels(*functions: Callable[..., Any]) -> None:
    for function in functions:
        helper(function)


# These modules cannot use the decorator themselves: they must load without numba.
_share_with_kernels(random.mix, random.branch, random.uniform)
_share_with_kernels(maths.sin_cos, maths.sin, maths.cos, maths.atan2)
_share_with_kernels(maths.exp, maths.log, maths.power)
