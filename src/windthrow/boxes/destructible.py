"""The settings that any number of boxes share."""

from dataclasses import dataclass

from windthrow.boxes.cuts import RULES
from windthrow.boxes.materials import MATERIALS, Material
from windthrow.core.checks import number, positive, whole_number
from windthrow.core.errors import WindthrowError, unknown_name

MOST_MONEY = 1_000_000
INDESTRUCTIBLE = -1
_LEAST_HEALTH = 1e-100  # so that no part's share of it rounds to 0


@dataclass(frozen=True, kw_only=True)
class Destructible:
    """A kind of box. "Area" is a share of the whole picture, unless pixels are named."""

    max_health: float = 100.0  # of the whole box, above 0; -1 is indestructible
    make_dynamic_below_area: float = 0.6  # 0 to 1; a static chunk comes loose at or below it
    disable_below_area: float = 400.0  # px², 0 or more; a part under it is a lying item
    money_spawned_min: int = 0  # 0 to 1,000,000
    money_spawned_max: int = 0  # from the least to 1,000,000
    rule: str = "longer_edge"  # or "nearest_edge"
    material: Material = MATERIALS["wood"]
    density: float = 0.001  # mass of a px², above 0
    knockback: float = 4.0  # impulse along a blow for each point of damage, 0 or more
    push_apart: float = 2.0  # impulse between two parts for each point of damage, 0 or more

    def __post_init__(self) -> None:
        health = number("max_health", self.max_health)
        if health < _LEAST_HEALTH and health != INDESTRUCTIBLE:
            raise WindthrowError(
                f"max_health must be above 0, or -1 for indestructible, not {health:g}"
            )
        if not isinstance(self.rule, str) or self.rule not in RULES:
            raise unknown_name("rule", self.rule, RULES)
        if not isinstance(self.material, Material):
            raise WindthrowError(
                f"material must be a boxes.Material, such as MATERIALS['stone'], "
                f"not {self.material!r}"
            )
        least = whole_number("money_spawned_min", self.money_spawned_min, 0, MOST_MONEY)
        most = whole_number("money_spawned_max", self.money_spawned_max, 0, MOST_MONEY)
        if most < least:
            raise WindthrowError(
                f"money_spawned_max ({most}) must be at least money_spawned_min ({least})"
            )
        vars(self).update(
            max_health=health,
            make_dynamic_below_area=number(
                "make_dynamic_below_area", self.make_dynamic_below_area, 0, 1
            ),
            disable_below_area=number("disable_below_area", self.disable_below_area, 0),
            money_spawned_min=least,
            money_spawned_max=most,
            density=positive("density", self.density, 10**9),
            knockback=number("knockback", self.knockback, 0, 10**9),
            push_apart=number("push_apart", self.push_apart, 0, 10**9),
        )
