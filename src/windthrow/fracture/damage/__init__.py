"""Damage with no engine: blows, islands and stress over a shared bake."""

__all__: list[str] = []
