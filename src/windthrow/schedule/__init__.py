"""A frame schedule for any engine's loop."""

__all__: list[str] = []
