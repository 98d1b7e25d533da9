"""Each rule of docs/boxes.md, with worked numbers. The box is 128 x 64 at (200, 80) unless said."""

import math

import pytest
from pytest import approx  # noqa: PT013

from tests.boxes.support import FRAME, of_type, one_box, settle, strike
from windthrow import WindthrowError
from windthrow.boxes import Damaged, Destructible, Drop, Field, Material, Particles, Removed, Split

CHIPS, CLOUD = Particles(count=3), Particles(count=30)
FULL = Material(
    damage_sound="tap",
    damage_particles=CHIPS,
    destruction_sound="crash",
    destruction_particles=CLOUD,
    lesser_sound="snap",
)


def rects(field):
    return [chunk.texture_rect for chunk in field.chunks.values()]


def test_1_hits_wait_for_the_step():
    field, box = one_box()
    field.hit(box, at=(190, 90), damage=30)
    assert field.chunks[box].health == 100
    field.step(FRAME)
    assert field.chunks[box].health == 70


def test_1_all_damage_lands_before_any_split():
    field, box = one_box()
    for x in (200, 140, 260):
        field.hit(box, at=(x, 80), damage=100)
    assert [type(event) for event in field.step(FRAME)] == [Damaged, Damaged, Damaged, Split]
    assert rects(field) == [(0, 0, 0.5, 1), (0.5, 0, 0.5, 1)]  # where the fatal blow fell
    assert [event.damage for event in of_type(Damaged, settle(field))][:1] == [100]


def test_1_a_hit_on_a_chunk_that_has_gone_is_ignored():
    field, box = one_box((9, 9))
    strike(field, box, (200, 80))
    field.hit(box, (200, 80), 5)
    field.hit(99, (200, 80), 5)
    assert field.step(FRAME) == []


@pytest.mark.parametrize(("damage", "highlight"), [(0, 0.1), (10, 0.28), (25, 0.55), (90, 1)])
def test_2_highlight(damage, highlight):
    field, box = one_box()
    assert strike(field, box, (200, 80), damage)[0].highlight == approx(highlight)


def test_2_highlight_is_measured_against_the_parts_own_full_health():
    field, box = one_box()
    strike(field, box, (200, 80))
    for _ in range(2):
        assert strike(field, box, (200, 80), 10)[0].highlight == approx(0.46)


def test_3_splits_at_zero_health_and_not_before():
    field, box = one_box()
    assert not of_type(Split, strike(field, box, (200, 80), 99))
    assert of_type(Split, strike(field, box, (200, 80), 1))
    assert field.pending == 0


def test_3_under_100_square_pixels_it_is_removed_with_its_effects():
    field, box = one_box((11, 9), material=FULL)
    _, removed = strike(field, box, (200, 80))
    assert removed == Removed(
        chunk=box, at=(200, 80), reason="destroyed", sound="crash", particles=CLOUD
    )
    assert not field.chunks
    field, box = one_box((10, 10))
    assert of_type(Split, strike(field, box, (200, 80)))


def test_3_indestructible():
    field, box = one_box(max_health=-1)
    assert strike(field, box, (200, 80), 1e9) == []
    assert rects(field) == [(0, 0, 1, 1)]


@pytest.mark.parametrize(
    ("rule", "size", "offset", "kept"),
    [
        ("longer_edge", (128, 64), (-10, 10), (54 / 128, 0, 74 / 128, 1)),
        ("longer_edge", (128, 64), (-60, 0), (0.4, 0, 0.6, 1)),
        ("longer_edge", (128, 64), (900, -900), (0, 0, 0.6, 1)),
        ("longer_edge", (50, 100), (25, 5), (0, 0, 1, 0.55)),
        ("longer_edge", (100, 100), (5, -48), (0, 0, 0.55, 1)),
        ("longer_edge", (100, 100), (48, -5), (0, 0.45, 1, 0.55)),
        ("longer_edge", (100, 100), (-300, 5), (0, 0, 1, 0.55)),
        ("nearest_edge", (200, 100), (-98, 20), (0, 0, 1, 0.7)),
        ("nearest_edge", (200, 100), (-60, 49), (0.2, 0, 0.8, 1)),
        ("nearest_edge", (200, 100), (99, -50), (0, 0, 0.975, 1)),
        ("nearest_edge", (200, 100), (-500, -70), (0, 0.05, 1, 0.95)),
        ("nearest_edge", (200, 10), (100, 3), (0, 0, 1, 0.5)),
    ],
)
def test_4_where_the_cut_falls(rule, size, offset, kept):
    field, box = one_box(size, center=(0, 0), rule=rule)
    strike(field, box, offset)
    assert field.chunks[box].texture_rect == approx(kept)


def test_5_the_bigger_part_keeps_the_id_and_both_stay_put():
    field, box = one_box()
    _, split = strike(field, box, (190, 90))
    kept, spawned = field.chunks[split.kept], field.chunks[split.spawned]
    assert (kept.id, kept.center, kept.size, kept.health) == (box, (227, 80), (74, 64), 57.8125)
    assert (spawned.center, spawned.size, spawned.health) == ((163, 80), (54, 64), 42.1875)
    assert sorted(split.crack) == [(190, 48), (190, 112)]


def test_5_turned_and_flipped():
    field, box = one_box(placing={"angle": math.pi / 2, "flip_x": True})
    _, split = strike(field, box, (200, 70))  # its +x points down, and its picture runs up
    kept, spawned = field.chunks[box], field.chunks[split.spawned]
    assert (kept.center, spawned.center) == (approx((200, 107)), approx((200, 43)))
    assert kept.texture_rect == approx((0, 0, 74 / 128, 1))


def test_6_excess_is_shared_by_area_and_arrives_later():
    field, box = one_box()
    _, split = strike(field, box, (100, 90), 150, direction=(3, 4))
    arrivals = {}
    for millisecond in range(1, 202):
        for event in of_type(Damaged, field.step(0.001)):
            arrivals[event.chunk] = millisecond
            assert event.damage == approx(30 if event.chunk == split.kept else 20)
            assert (event.at, event.direction, event.cascade) == ((100, 90), (0.6, 0.8), True)
    assert len(set(arrivals.values())) == 2
    assert min(arrivals.values()) >= 20


def test_6_delays_follow_the_seed_and_fill_their_range():
    def first_delay(seed):
        field, box = one_box(seed=seed)
        strike(field, box, (200, 80), 110)
        return next(tick for tick in range(1, 999) if field.step(0.001))

    delays = [first_delay(seed) for seed in range(200)]
    assert delays == [first_delay(seed) for seed in range(200)]
    assert 20 <= min(delays) < 25
    assert 170 < max(delays) <= 201


@pytest.mark.parametrize("rule", ["longer_edge", "nearest_edge"])
def test_6_any_blow_ends(rule):
    field, box = one_box(rule=rule, disable_below_area=0)
    field.hit(box, (190, 90), 1.7e308)
    field.hit(box, (190, 90), 1.7e308)
    settle(field)
    assert not field.chunks


def test_7_pushes():
    field, box = one_box(knockback=4, push_apart=2)
    damaged, split = strike(field, box, (190, 90), 250, direction=(0, -7))
    assert (damaged.impulse, split.impulse) == ((0, -1000), (-500, 0))
    assert [chunk.mass for chunk in field.chunks.values()] == approx([4.736, 3.456])
    while not (events := field.step(0.001)):
        pass
    damaged, split = events
    assert damaged.impulse == (0, 0)
    assert math.hypot(*split.impulse) == approx(2 * damaged.damage)


def test_8_static_until_small_enough():
    field, box = one_box((100, 50), center=(0, 0), rule="nearest_edge")
    assert not field.chunks[box].dynamic
    strike(field, box, (30, -25))
    assert [chunk.dynamic for chunk in field.chunks.values()] == [False, True]
    strike(field, box, (10, -25))  # 0.8 becomes exactly 0.6
    assert field.chunks[box].dynamic


def test_8_either_part_may_lie_and_then_takes_no_damage():
    field, box = one_box((40, 20))
    _, split = strike(field, box, (0, 80))  # 480 and 320 px²
    assert [chunk.lying for chunk in field.chunks.values()] == [False, True]
    assert strike(field, split.spawned, (0, 80), 500) == []
    strike(field, box, (0, 80))
    assert field.chunks[box].lying


def test_8_a_small_whole_box_stands_and_so_does_a_part_of_exactly_the_threshold():
    field, box = one_box((15, 15))
    assert not field.chunks[box].lying
    field, box = one_box((50, 20))
    strike(field, box, (999, 80))
    assert [chunk.lying for chunk in field.chunks.values()] == [False, False]


@pytest.mark.parametrize(
    ("material", "expected"),
    [
        (FULL, [("crash", CLOUD), ("snap", CHIPS)]),
        (Material(damage_sound="tap", damage_particles=CHIPS), [("tap", CHIPS)] * 2),
        (Material(damage_sound="tap", destruction_sound="crash"), [("crash", None), ("tap", None)]),
    ],
)
def test_9_effects(material, expected):
    field, box = one_box(material=material)
    first, later = (strike(field, box, (0, 80))[1] for _ in range(2))
    assert [(split.sound, split.particles) for split in (first, later)] == expected
    assert (first.pitch, first.particle_scale) == (1, 1)
    assert (later.pitch, later.particle_scale) == approx((1.16, 0.84))


def drops(seed, least, most, **options):
    field = Field(seed, **options)
    kind = Destructible(money_spawned_min=least, money_spawned_max=most)
    field.hit(field.add(kind, (0, 0), (64, 64)), (0, 0), 400)
    return of_type(Drop, settle(field))


def test_10_the_first_split_alone_drops_money():
    assert drops(1, 37, 37) == [Drop(chunk=0, at=(0, 0), amount=37, coins=(25, 5, 5, 1, 1))]
    assert drops(1, 0, 0) == []
    assert {drops(seed, 3, 6)[0].amount for seed in range(40)} == {3, 4, 5, 6}


def test_10_any_set_of_coins_pays_exactly():
    assert drops(1, 6, 6, coins=(3, 4))[0].coins == (3, 3)
    assert {drops(seed, 8, 22, coins=[5, 10])[0].amount for seed in range(30)} == {10, 15, 20}
    with pytest.raises(WindthrowError, match="no amount from 6 to 9"):
        drops(1, 6, 9, coins=(5,))
