"""One thin module or package for each engine."""

__all__: list[str] = []
