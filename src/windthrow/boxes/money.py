"""Amounts of money that a set of coins can pay exactly."""

import functools
from collections.abc import Sequence

from windthrow.core.errors import WindthrowError


@functools.lru_cache(maxsize=64)
def payable_amounts(coins: tuple[int, ...], least: int, most: int) -> Sequence[int]:
    """Those from `least` to `most`, in order. There is at least one."""
    if 1 in coins:
        return range(least, most + 1)
    payable = _payable(coins, most)
    amounts = [amount for amount in range(least, most + 1) if payable[amount]]
    if not amounts:
        raise WindthrowError(f"no amount from {least} to {most} can be paid in coins of {coins}")
    return amounts


def pay(coins: tuple[int, ...], amount: int) -> tuple[int, ...]:
    """Pay with as many of the largest coins as still leave a payable rest. `coins` descend."""
    payable = _payable(coins, amount)
    paid = []
    for coin in coins:
        while amount >= coin and payable[amount - coin]:
            paid.append(coin)
            amount -= coin
    return tuple(paid)


def _payable(coins: tuple[int, ...], most: int) -> list[bool]:
    """For each amount up to `most`, whether it is a sum of coins."""
    sums, mask = 1, (2 << most) - 1  # bit n stands for the amount n
    for stack in coins:
        while stack <= most:
            sums |= (sums << stack) & mask
            stack *= 2
    return [bit == "1" for bit in reversed(f"{sums:0{most + 1}b}")]
