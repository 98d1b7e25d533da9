"""Events. Each reader keeps its own place, so none takes an event from another."""

from collections import deque
from typing import Any, Generic, TypeVar
from weakref import WeakSet

Event = TypeVar("Event")


class Reader(Generic[Event]):
    """A cursor over the events of one class, made by `App.reader`.

    Events wait however many frames pass between reads. Past the reader's limit the oldest go, and
    `missed` counts them.
    """

    def __init__(self, limit: int) -> None:
        self.missed = 0
        self._unread: deque[Event] = deque(maxlen=limit)

    def read(self) -> list[Event]:
        """The events sent since the last read, oldest first."""
        return [self._unread.popleft() for _ in range(len(self._unread))]

    def _receive(self, event: Event) -> None:
        self.missed += len(self._unread) == self._unread.maxlen
        self._unread.append(event)


class Events:
    """Hands each event to the readers of its class and of its base classes."""

    def __init__(self) -> None:
        self._readers: dict[type, WeakSet[Reader[Any]]] = {}

    def reader(self, kind: type[Event], limit: int) -> Reader[Event]:
        reader: Reader[Event] = Reader(limit)
        self._readers.setdefault(kind, WeakSet()).add(reader)
        return reader

    def send(self, event: object) -> None:
        for kind in type(event).__mro__:
            for reader in self._readers.get(kind, ()):
                reader._receive(event)
