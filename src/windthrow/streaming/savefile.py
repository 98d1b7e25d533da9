"""A save: changes by key, written behind the frame.

A change stays in `_pending` until its commit has returned, so a read always finds it in one place
or the other, and a failed write loses nothing.
"""

import json
import logging
import numbers
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Self

from windthrow.core.errors import WindthrowError
from windthrow.core.files import PathLike, as_path
from windthrow.streaming.database import Database
from windthrow.streaming.parts import Bytes, checked_bytes

SaveKey = str | int | Sequence[str | int]

_MAX_BYTES = 900_000_000  # SQLite refuses a row of a thousand million
_REST = 0.01  # seconds between commits: locks are not fair, and readers must get their turn

_log = logging.getLogger("windthrow.streaming")


class SaveFile:
    """One SQLite file of bytes by key, made if it is missing. Any thread may use it.

    A key is a tile's (x, z), a name such as "player", or any tuple of whole numbers and names.
    """

    def __init__(self, path: PathLike) -> None:
        self._path = as_path(path)
        self._database = Database(path)
        self._disk = threading.Lock()  # guards the database; taken before `_memory`
        self._memory = threading.Lock()  # guards the rest, and is never held over the disk
        self._pending: dict[str, bytes | None] = {}
        self._writer: threading.Thread | None = None
        self._error: WindthrowError | None = None
        self._closed = False

    @property
    def error(self) -> WindthrowError | None:
        """Why the latest write failed, or None. Its changes wait for the next `put` or `flush`."""
        return self._error

    def put(self, key: SaveKey, data: Bytes) -> None:
        """Store `data` under `key`. This returns at once, and a thread does the writing."""
        data = checked_bytes("saved data", data)
        if len(data) > _MAX_BYTES:
            raise WindthrowError(f"one key can hold at most {_MAX_BYTES:,} bytes")
        self._queue(_encode(key), data)

    def delete(self, key: SaveKey) -> None:
        """Forget `key`, if it is there."""
        self._queue(_encode(key), None)

    def get(self, key: SaveKey) -> bytes | None:
        """What was last put under `key`, written yet or not; None if nothing was."""
        text = _encode(key)
        with self._memory:
            self._check_open()
            if text in self._pending:
                return self._pending[text]
        with self._disk:
            self._check_open()
            return self._database.read(text)

    def keys(self) -> list[Any]:
        """Every key that holds data."""
        with self._disk:
            self._check_open()
            stored = dict.fromkeys(self._database.keys(), b"")
            with self._memory:
                entries = stored | self._pending
        keys = [json.loads(text) for text in sorted(entries) if entries[text] is not None]
        return [tuple(key) if isinstance(key, list) else key for key in keys]

    def flush(self) -> None:
        """Return once every change so far is durable, or raise and keep them for another try."""
        with self._disk:
            self._check_open()
            self._commit()

    def close(self) -> None:
        """Flush and release the file. It is released even if the flush raises."""
        with self._memory:
            if self._closed:
                return
            self._closed, writer = True, self._writer
        if writer:
            writer.join()
        with self._disk:
            try:
                self._commit()
            finally:
                self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _check_open(self) -> None:
        if self._closed:
            raise WindthrowError(f"the save {self._path} has been closed")

    def _queue(self, text: str, data: bytes | None) -> None:
        with self._memory:
            self._check_open()
            self._pending[text] = data
            if self._writer is None:
                # Not a daemon, so a program that ends without closing still waits for its writes.
                writer = threading.Thread(target=self._write, name="windthrow-save", daemon=False)
                with suppress(RuntimeError):  # no thread starts at exit, where `close` writes
                    writer.start()
                    self._writer = writer

    def _write(self) -> None:
        """The writer thread: commit until nothing is pending or the disk refuses."""
        while True:
            known = self._error
            with self._disk, suppress(WindthrowError):
                self._commit()
            if (error := self._error) and not known:
                _log.error("%s", error)
            with self._memory:
                if error or not self._pending:
                    self._writer = None
                    return
            time.sleep(_REST)

    def _commit(self) -> None:
        with self._memory:
            batch = dict(self._pending)
        if not batch:
            return
        try:
            self._database.write(batch)
        except WindthrowError as error:
            self._error = error
            raise
        with self._memory:
            self._error = None
            for text, data in batch.items():
                if self._pending[text] is data:
                    del self._pending[text]


def _encode(key: Any) -> str:
    """`key` as compact JSON. Keys that are equal in Python, such as 3 and 3.0, come out alike."""

    def plain(item: Any) -> str | int:
        if isinstance(item, str):
            return item
        is_number = isinstance(item, numbers.Real) and not isinstance(item, bool)
        if is_number and item % 1 == 0:
            return int(item)
        raise WindthrowError(f"a save's key is made of whole numbers and strings, not {key!r}")

    key = key.tolist() if hasattr(key, "tolist") else key
    value = list(map(plain, key)) if isinstance(key, tuple | list) else plain(key)
    return json.dumps(value, separators=(",", ":"))
