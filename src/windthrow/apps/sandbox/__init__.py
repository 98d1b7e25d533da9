"""The playable world of `windthrow play`. It is built on the public API alone."""

from windthrow.core.errors import needs_extra

with needs_extra("physics,panda3d"):
    from windthrow.apps.sandbox.launch import play, tour

__all__ = ["play", "tour"]
