"""Programs built on the public API alone."""

__all__: list[str] = []
