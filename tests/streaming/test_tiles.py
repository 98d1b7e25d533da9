import math
import threading
import weakref
from collections import Counter

import pytest

from tests.streaming.rig import SIZE, Rig, square
from windthrow import WindthrowError
from windthrow.streaming import Budget, Streamer


def both_budgets(**limits):
    return {"budget": Budget(**limits), "covered_budget": Budget(**limits)}


@pytest.mark.parametrize("workers", [0, 1])
def test_the_window_loads_nearest_first(workers):
    rig = Rig(radius=3, keep=4, workers=workers).go(-7, 2).settle()
    assert rig.tiles.resident == square((-7, 2), 3)
    assert rig.attaches == rig.loads
    distances = [math.dist(key, (-7, 2)) for key in rig.loads]
    assert distances == sorted(distances)


@pytest.mark.parametrize(
    ("position", "key"),
    [((0, 0), (0, 0)), ((-0.01, 9.99), (-1, 0)), ([10, -10], (1, -1)), ((1e20, 0), (10**19, 0))],
)
def test_a_key_is_the_floor_of_the_position(position, key):
    rig = Rig(radius=0)
    rig.tiles.focus = position
    assert rig.frames().tiles.resident == {key} == {rig.tiles.key_at(position)}


def test_loads_run_on_workers_side_by_side_and_attaches_on_the_main_thread():
    meeting, attachers = threading.Barrier(3, timeout=30), set()

    def load(key):
        meeting.wait()
        return threading.current_thread()

    def attach(key, loader):
        assert loader is not threading.current_thread()
        attachers.add(threading.current_thread())

    rig = Rig(load=load, attach=attach, workers=3).go(0, 0).settle()
    assert len(rig.tiles.resident) == 9
    assert attachers == {threading.current_thread()}


def test_nothing_loads_without_a_viewer():
    tiles = Rig().frames(5).tiles
    assert (tiles.resident, tiles.covered, tiles.held, tiles.idle) == (set(), False, False, True)


def test_every_viewer_has_a_window_and_only_the_focus_a_cover():
    rig = Rig()
    rig.tiles.viewers |= {"ann": (0, 0), "camera": (SIZE, 0), "far": (50 * SIZE, 0)}
    assert not rig.frames().tiles.covered
    assert rig.loads[:3] == [(0, 0), (1, 0), (50, 0)]
    near = square((0, 0), 1) | square((1, 0), 1)
    assert rig.settle().tiles.resident == near | square((50, 0), 1)
    del rig.tiles.viewers["far"]
    assert rig.settle().tiles.resident == near
    assert len(rig.loads) == len(set(rig.loads))


def test_attaches_and_detaches_keep_to_their_counts():
    rig = Rig(**both_budgets(attaches=2, detaches=3)).go(0, 0).settle().go(9, 9)
    counts = [(len(rig.frames().attaches) - 9, len(rig.detaches)) for _ in range(5)]
    assert counts == [(2, 3), (4, 6), (6, 9), (8, 9), (9, 9)]


@pytest.mark.parametrize(("cost", "a_frame"), [(1, 3), (100, 1)])
def test_attaches_and_detaches_keep_to_their_time_by_the_given_clock(cost, a_frame):
    class Slow(Rig):
        def attach(self, key, data):
            self.now += cost
            super().attach(key, data)

        def detach(self, key):
            self.now += cost
            super().detach(key)

    rig = Slow(**both_budgets(attaches=99, detaches=99, attach_seconds=2.5, detach_seconds=2.5))
    rig.go(0, 0).settle().go(9, 9).frames(2)
    assert len(rig.attaches) - 9 == len(rig.detaches) == 2 * a_frame


def test_a_tile_goes_only_beyond_keep():
    rig = Rig(keep=3).go(0, 0).settle().go(2, 0).settle()
    assert rig.detaches == []
    assert set(rig.go(3, 0).settle().detaches) == {(-1, -1), (-1, 0), (-1, 1)}


@pytest.mark.parametrize("workers", [0, 1])
def test_pacing_over_a_border_reloads_nothing(workers):
    rig = Rig(radius=3, keep=4, workers=workers, **both_budgets(attaches=1))
    for frame in range(200):
        rig.go(frame % 2, 0).frames()
    rig.settle()
    assert max(Counter(rig.loads).values()) == 1
    assert rig.detaches == []


def test_a_tile_that_is_wanted_again_before_its_turn_to_go_stays():
    rig = Rig(**both_budgets(detaches=1)).go(0, 0).settle().go(9, 9).frames().go(0, 0).settle()
    assert len([key for key in rig.detaches if key in square((0, 0), 1)]) == 1


class Stepwise(Rig):
    def __init__(self, **options):
        super().__init__(**options)
        self.steps, self.ends = Counter(), []

    def attach(self, key, data):
        super().attach(key, data)
        try:
            for _ in range(5):
                self.steps[key] += 1
                yield
        finally:
            self.ends.append(key)


@pytest.mark.parametrize(("steps", "frames"), [(1, 6), (2, 3), (99, 1)])
def test_a_generator_attach_is_spread_over_frames(steps, frames):
    rig = Stepwise(radius=0, **both_budgets(steps=steps)).go(0, 0).frames(frames - 1)
    assert rig.tiles.resident == set()
    assert rig.frames().tiles.resident == {(0, 0)}


@pytest.mark.parametrize("how", ["teleport", "log out"])
def test_an_attach_that_is_cut_short_is_closed_and_detached(how):
    rig = Stepwise(radius=0).go(0, 0).frames(2)
    if how == "teleport":
        rig.go(9, 9)
    else:
        rig.app.world_live = False
    assert rig.frames().ends == rig.detaches == [(0, 0)]
    assert rig.frames(9).steps[0, 0] == 2


class Data:
    def __init__(self, world):
        self.world = world


class Gated(Rig):
    """The first load blocks until `release`."""

    def __init__(self):
        super().__init__(workers=1)
        self.blocked, self.gate, self.results = None, threading.Event(), []
        self.go(0, 0).until(lambda: self.blocked)

    def load(self, key):
        super().load(key)
        data = Data(self.app.worlds_left)
        self.results.append(weakref.ref(data))
        if not self.blocked:
            self.blocked = threading.current_thread()
            self.gate.wait(30)
        return data


def test_a_result_that_is_no_longer_wanted_is_dropped_with_the_queue_behind_it():
    rig = Gated().go(9, 9).frames()
    rig.gate.set()
    rig.settle()
    assert set(rig.attaches) == set(rig.loads[1:]) == square((9, 9), 1)
    assert rig.results[0]() is None


def test_a_result_from_a_world_that_was_left_is_dropped_though_its_key_is_wanted():
    rig = Gated()
    rig.app.world_live = False
    rig.app.world_live = True
    rig.frames().gate.set()
    rig.blocked.join()
    rig.settle()
    assert {key: data.world for key, data in rig.scene.items()} == dict.fromkeys(
        square((0, 0), 1), 1
    )


def test_leaving_waits_for_no_load_and_leaves_no_job_or_data():
    rig = Gated()
    rig.app.world_live = False
    rig.frames().gate.set()
    rig.blocked.join()
    rig.frames(5)
    assert (rig.loads, rig.attaches, rig.results[0]()) == ([(0, 0)], [], None)


def test_leaving_detaches_everything_in_one_frame_and_ends_the_threads():
    rig = Rig(load=lambda key: threading.current_thread(), radius=5, keep=5, workers=2)
    threads = set(rig.go(0, 0).settle().scene.values())
    rig.app.world_live = False
    assert rig.frames().scene == {}
    assert rig.tiles.resident == set()
    assert not any(thread.is_alive() for thread in threads)


def test_nothing_loads_behind_a_login_screen():
    rig = Rig().go(0, 0)
    rig.app.world_live = False
    assert (rig.frames(9).loads, rig.tiles.covered, rig.tiles.held) == ([], False, False)
    rig.app.world_live = True
    assert rig.frames().tiles.covered
    assert len(rig.loads) == 9


def test_an_error_in_one_detach_is_raised_after_the_rest_have_gone():
    class Faulty(Rig):
        def detach(self, key):
            super().detach(key)
            raise KeyError(key)

    rig = Faulty().go(0, 0).settle()
    rig.app.world_live = False
    with pytest.raises(KeyError):
        rig.frames()
    assert rig.frames().scene == {}
    assert rig.tiles.resident == set()


def test_a_streamer_needs_no_app():
    scene = {}
    tiles = Streamer(load=str, attach=scene.__setitem__, detach=scene.pop, radius=0, workers=0)
    tiles.focus = (70, -1)
    tiles.update()
    assert scene == {(1, -1): "(1, -1)"}
    tiles.leave()
    assert scene == {}


@pytest.mark.parametrize(
    "options",
    [
        {"radius": -1},
        {"radius": 1.5},
        {"radius": 10**6},
        {"keep": 0},
        {"tile_size": 0},
        {"workers": -1},
        {"load": None},
        {"budget": 3},
        {"save": "world.save"},
        {"timeout": math.nan},
    ],
)
def test_a_bad_setting_is_named(options):
    with pytest.raises(WindthrowError, match=next(iter(options))):
        Rig(**options)


@pytest.mark.parametrize("focus", [(1, 2, 3), (math.nan, 0), (0, math.inf), "12", 5])
def test_a_bad_focus_is_refused_at_once(focus):
    with pytest.raises(WindthrowError, match="focus"):
        Rig().tiles.focus = focus
