"""Walks, teleports, log-outs and bad loads in seeded random orders, checked in every frame."""

import threading
import time
from collections import Counter

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    rule,
    run_state_machine_as_test,
)

from tests.streaming.rig import Rig, square
from windthrow.schedule import Stage
from windthrow.streaming import Budget, SaveFile

moments = st.sampled_from(Stage)
frames = st.integers(0, 8)


class Troubled(Rig):
    """Loads may be slow or fail, attaches take frames, and each tile counts its damage."""

    def __init__(self, save, **options):
        super().__init__(save=save, changes=self.changes, **options)
        self.save = save
        self.gate = threading.Event()
        self.gate.set()
        self.failing = False
        self.failures = Counter()
        self.attach_frames = 0
        self.damage = Counter()  # the truth, whatever is loaded
        self.whole = set()

    def load(self, key):
        loaded = self.app.worlds_left, int(self.save.get(key) or 0)
        if threading.current_thread() is not threading.main_thread():
            self.gate.wait(30)
        if self.failing and self.failures[key] < 3:  # one short of being given up on
            self.failures[key] += 1
            raise OSError
        return loaded

    def attach(self, key, data):
        if data != (self.app.worlds_left, self.damage[key]):
            self.faults.append(f"{key} is stale: {data}")
        super().attach(key, data[1])
        yield from range(self.attach_frames)
        self.whole.add(key)

    def detach(self, key):
        super().detach(key)
        self.whole.discard(key)

    def changes(self, key):
        return b"%d" % self.scene[key] if self.scene[key] else None


class Journey(RuleBasedStateMachine):
    def __init__(self, save):
        super().__init__()
        self.save, self.rig, self.at = save, None, (0, 0)
        self.planned = {stage: [] for stage in Stage}

    @initialize(workers=st.integers(0, 2), slack=st.integers(0, 2), count=st.integers(1, 9))
    def start(self, workers, slack, count):
        for key in self.save.keys():  # noqa: SIM118 - a save is not a mapping
            self.save.delete(key)
        self.keep = 1 + slack
        budget = Budget(attaches=count, detaches=count)
        self.rig = Troubled(
            self.save, workers=workers, keep=self.keep, budget=budget, covered_budget=budget
        ).go(*self.at)
        for stage in Stage:
            self.rig.app.system(stage)(lambda app, stage=stage: self.act(stage))
        self.rig.app.system(Stage.PRESENT)(self.check_frame)

    def act(self, stage):
        while self.planned[stage]:
            self.planned[stage].pop(0)()

    def plan(self, stage, action, frames):
        self.planned[stage].append(action)
        self.rig.frames(frames)

    def move(self, x, z):
        self.at = x, z
        self.rig.go(x, z)

    @rule(dx=st.integers(-1, 1), dz=st.integers(-1, 1), stage=moments, frames=frames)
    def walk(self, dx, dz, stage, frames):
        self.plan(stage, lambda: self.move(self.at[0] + dx, self.at[1] + dz), frames)

    @rule(x=st.integers(-2, 2), stage=moments, frames=frames)
    def teleport(self, x, stage, frames):
        self.plan(stage, lambda: self.move(4 * x, 0), frames)

    @rule(back=st.booleans(), stage=moments, frames=frames)
    def log_out_or_in(self, back, stage, frames):
        def toggle():
            self.rig.app.world_live = not self.rig.app.world_live

        self.planned[stage] += [toggle] * back
        self.plan(stage, toggle, frames)

    @rule(slow=st.booleans(), failing=st.booleans(), attach_frames=st.integers(0, 3))
    def change_the_weather(self, slow, failing, attach_frames):
        self.rig.failing, self.rig.attach_frames = failing, attach_frames
        self.rig.gate.clear() if slow else self.rig.gate.set()

    @rule(frames=frames)
    def wreck_everything(self, frames):
        for key in self.rig.tiles.resident:
            self.rig.scene[key] += 1
            self.rig.damage[key] += 1
        self.rig.frames(frames)

    @rule()
    def wait_until_all_is_in(self):
        self.rig.gate.set()
        self.rig.frames(2).settle()
        if self.rig.app.world_live:
            assert square(self.at, 1) <= set(self.rig.scene) <= square(self.at, self.keep)
        else:
            assert not self.rig.scene

    def check_frame(self, app):
        tiles = self.rig.tiles
        assert tiles.resident == self.rig.whole
        assert not tiles.failed
        if app.world_live and not tiles.covered:
            assert self.at in self.rig.whole
            assert not tiles.held
        time.sleep(0)  # let the workers in at an arbitrary point

    def teardown(self):
        if self.rig:
            self.rig.gate.set()
            self.rig.tiles.leave()
            assert not self.rig.scene
            assert not self.rig.faults
            saved = {key: int(self.save.get(key)) for key in self.save.keys()}  # noqa: SIM118
            assert saved == self.rig.damage


def test_no_frame_shows_a_hole_and_no_tile_doubles_leaks_or_forgets(tmp_path):
    with SaveFile(tmp_path / "world.save") as save:
        options = settings(max_examples=100, stateful_step_count=40)
        run_state_machine_as_test(lambda: Journey(save), settings=options)
