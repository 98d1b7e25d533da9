"""A streamed world that remembers its changes."""

__all__: list[str] = []
