"""The dials of the adapter."""

from dataclasses import dataclass

from windthrow.core.checks import number, positive, whole_number


@dataclass(frozen=True, kw_only=True)
class Settings:
    max_awake: int = 1000  # moving debris; past it the slowest freeze, then the smallest vanish
    freeze_after: float | None = 0.6  # s at rest, after which debris is fixed; None for never
    speck_size: float = 0.01  # m; debris with a shorter diagonal vanishes as it comes loose
    lowest: float = -1000.0  # m; debris that falls below this height vanishes
    friction: float = 0.7  # at least 0
    impact_speed: float = 1.5  # m/s, above 0; slower contacts do no damage
    max_impacts: int = 4  # hard contacts that become blows in one step, the hardest first
    settle_budget: float = 15_000  # for each step, in the units of `Breakable.settle`

    def __post_init__(self) -> None:
        whole_number("max_awake", self.max_awake, 0)
        if self.freeze_after is not None:
            positive("freeze_after", self.freeze_after)
        number("speck_size", self.speck_size, 0)
        number("lowest", self.lowest)
        number("friction", self.friction, 0)
        positive("impact_speed", self.impact_speed)
        whole_number("max_impacts", self.max_impacts, 0)
        positive("settle_budget", self.settle_budget)
