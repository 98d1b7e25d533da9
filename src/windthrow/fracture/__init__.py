"""Bake a model into pieces, and break it."""

__all__: list[str] = []
