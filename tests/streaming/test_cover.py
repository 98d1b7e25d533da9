from collections import Counter

import pytest

from tests.streaming.rig import Rig, square
from windthrow.schedule import Stage
from windthrow.streaming import Budget

ONE_A_FRAME = {"budget": Budget(attaches=1), "covered_budget": Budget(attaches=1)}


def covers(rig, frames):
    return [rig.frames().tiles.covered for _ in range(frames)]


@pytest.mark.parametrize("workers", [0, 1])
def test_a_teleport_from_the_network_is_covered_in_its_own_frame(workers):
    rig = Rig(workers=workers).go(0, 0).settle()
    app, shown, teleports = rig.app, [], rig.app.reader(tuple)
    app.system(Stage.PRESENT)(lambda app: shown.append(rig.tiles.covered))
    app.system(Stage.INPUT)(lambda app: [rig.go(*key) for key in teleports.read()])
    app.system(Stage.NET)(lambda app: shown == [False] and app.send((40, 40)))
    rig.frames(2)
    assert shown == [False, True]
    assert rig.detaches


def test_a_focus_that_moves_after_stream_is_covered_in_that_frame_too():
    rig = Rig().go(0, 0).settle()
    rig.app.system(Stage.SIMULATE)(lambda app: rig.go(40, 40))
    tiles = rig.frames().tiles
    assert (tiles.covered, tiles.held, tiles.progress) == (True, True, 0)
    assert tiles.waiting_for == "loading tile (40, 40)"


def test_a_world_that_is_swapped_after_stream_is_covered_in_that_frame():
    rig = Rig().go(0, 0).settle()
    rig.app.world_live = False
    rig.app.world_live = True
    assert rig.tiles.covered
    assert covers(rig, 4) == [True, True, True, False]
    assert len(rig.detaches) == 9


def test_the_cover_lifts_after_three_frames_with_the_whole_window_ready():
    rig = Rig(**ONE_A_FRAME).go(0, 0)
    assert covers(rig, 8) == [True] * 8
    assert len(rig.tiles.resident) == 8
    assert covers(rig, 4) == [True, True, True, False]


@pytest.mark.parametrize("ready_for", [1, 2, 3])
def test_the_old_position_never_lifts_the_cover(ready_for):
    rig = Rig(**ONE_A_FRAME).go(0, 0).frames(8 + ready_for).go(40, 40)
    assert covers(rig, 12) == [True] * 11 + [False]


def test_a_step_under_the_cover_waits_for_the_new_window():
    rig = Rig(**ONE_A_FRAME).go(0, 0).frames(11).go(1, 0)
    assert covers(rig, 6) == [True] * 5 + [False]


def test_pacing_under_the_cover_does_not_keep_it_up():
    rig = Rig()
    assert [rig.go(frame % 2, 0).frames().tiles.covered for frame in range(6)][-1] is False


def test_a_hop_within_loaded_ground_raises_no_cover():
    rig = Rig(radius=3, keep=4).go(0, 0).settle().go(3, -3)
    assert not any([rig.tiles.covered, rig.tiles.held, *covers(rig, 20)])
    assert (rig.tiles.progress, rig.tiles.waiting_for) == (1, "")


def test_outrunning_the_loads_raises_the_cover():
    assert Rig(**ONE_A_FRAME).go(0, 0).settle().go(1, 0).frames().go(2, 1).frames().tiles.covered


def test_progress_never_falls_though_the_window_drifts():
    rig = Rig(radius=2, **ONE_A_FRAME).go(0, 0)
    seen = [rig.tiles.progress]
    while rig.tiles.covered:
        rig.frames().go(len(seen) // 20, 0)
        seen.append(rig.tiles.progress)
    assert seen == sorted(seen)
    assert (seen[0], seen[5], seen[-1]) == (0, pytest.approx(5 / 25), 1)


def test_a_second_teleport_is_a_new_load():
    rig = Rig(**ONE_A_FRAME).go(0, 0).frames(9).go(40, 40).frames()
    assert rig.tiles.progress == pytest.approx(1 / 9)


def test_progress_names_what_it_waits_for():
    def attach(key, data):
        yield

    rig = Rig(attach=attach, **ONE_A_FRAME).go(4, -2)
    assert rig.frames().tiles.waiting_for == "attaching tile (4, -2) and 8 more"
    assert rig.frames(9).tiles.waiting_for == "drawing the first frames"


def test_budgets_open_up_under_the_cover():
    rig = Rig(radius=4, keep=4).go(0, 0).frames()
    assert len(rig.attaches) == 16
    assert len(rig.settle().go(1, 0).frames().attaches) == 81 + 4
    assert len(rig.detaches) == 4


class Failing(Rig):
    """The tile `bad` fails `times` times."""

    def __init__(self, bad, times, **options):
        super().__init__(**options)
        self.bad, self.times = bad, times

    def load(self, key):
        super().load(key)
        if key == self.bad and self.loads.count(key) <= self.times:
            raise OSError("no such tile")


@pytest.mark.parametrize("workers", [0, 1])
def test_a_failed_load_is_retried(workers, caplog):
    rig = Failing((1, 0), times=3, workers=workers).go(0, 0).settle()
    assert rig.tiles.resident == square((0, 0), 1)
    assert (rig.tiles.failed, caplog.text) == ({}, "")


def test_retries_back_off():
    rig = Failing((0, 0), times=99, radius=0, retry_frames=2).go(0, 0)
    tries = [len(rig.frames().loads) for _ in range(30)]
    assert Counter(tries) == {1: 2, 2: 4, 3: 8, 4: 16}


@pytest.mark.parametrize("workers", [0, 1])
@pytest.mark.parametrize("bad", [(0, 0), (1, 0)])
def test_a_load_that_keeps_failing_is_reported_and_the_cover_lifts(bad, workers, caplog):
    rig = Failing(bad, times=4, workers=workers).go(0, 0).settle().frames(50)
    assert rig.loads.count(bad) == 4
    assert isinstance(rig.tiles.failed[bad], OSError)
    assert caplog.messages == [f"tile {bad} failed to load: OSError('no such tile')"]
    assert (rig.tiles.covered, rig.tiles.progress, rig.tiles.held) == (False, 1, bad == (0, 0))
    rig.tiles.retry()
    assert rig.frames().tiles.covered == (bad == (0, 0))
    assert rig.settle().tiles.resident == square((0, 0), 1)


def test_stepping_onto_a_failed_tile_tries_it_again_under_the_cover():
    rig = Failing((1, 0), times=4).go(0, 0).settle().go(1, 0).frames()
    assert rig.tiles.covered
    assert (1, 0) in rig.tiles.resident


def test_a_failed_attach_is_taken_back_and_counts_as_a_failed_load():
    class Broken(Rig):
        def attach(self, key, data):
            super().attach(key, data)
            yield
            raise ValueError

    rig = Broken(radius=0, retries=1).go(0, 0).settle()
    assert rig.attaches == rig.detaches == [(0, 0)] * 2
    assert list(rig.tiles.failed) == [(0, 0)]


def test_the_player_is_held_until_their_own_tile_is_in():
    rig = Rig(**ONE_A_FRAME).go(0, 0)
    assert rig.tiles.held
    assert (rig.frames().tiles.held, rig.tiles.covered) == (False, True)


def test_the_player_is_held_until_their_own_tile_is_solid():
    solid = {(1, 0)}
    rig = Rig(solid=solid.__contains__).go(0, 0).settle()
    assert rig.tiles.held
    solid.add((0, 0))
    assert not rig.tiles.held


def test_the_time_out_counts_only_time_without_progress():
    rig = Rig(solid=lambda key: False, timeout=10, **ONE_A_FRAME).go(0, 0)
    for _ in range(9):
        rig.now += 9
        assert rig.frames().tiles.held
    rig.now += 9
    assert (rig.frames().tiles.held, rig.tiles.stalled) == (True, False)
    rig.now += 1
    assert (rig.frames().tiles.held, rig.tiles.stalled) == (False, True)
    assert rig.go(40, 40).frames().tiles.held


def test_another_viewer_s_progress_does_not_put_the_time_out_off():
    rig = Rig(solid=lambda key: False, timeout=10).go(0, 0).settle()
    rig.tiles.viewers["far"] = (1e4, 0)
    rig.now += 10
    assert not rig.frames().tiles.held
