"""Meshes, materials and the algorithms on them."""

__all__: list[str] = []
