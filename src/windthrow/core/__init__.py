"""What every layer shares: kernels, errors, random streams, portable maths and digests."""

__all__: list[str] = []
