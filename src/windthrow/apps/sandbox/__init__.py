"""The playable world of `windthrow play`. It is an example to read, and nothing here is public."""

__all__: list[str] = []
