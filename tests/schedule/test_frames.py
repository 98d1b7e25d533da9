import weakref
from dataclasses import dataclass

import pytest

from tests.support import run_python
from windthrow.schedule import App, Stage, Timing, in_state


@dataclass
class Hit:
    damage: int


class Headshot(Hit):
    pass


def stepping(**options):
    app, steps = App(**options), []
    app.system(Stage.SIMULATE)(lambda app: steps.append(app.dt))
    return app, steps


@pytest.mark.parametrize("rate", [10, 30, 60, 75, 144, 240])
def test_simulate_keeps_its_step_at_any_frame_rate(rate):
    app, steps = stepping()
    frames = []
    app.system(Stage.PRESENT)(lambda app: frames.append(app.dt))
    for frame in range(1, 10 * rate + 1):
        app.update(1 / rate)
        assert len(steps) == frame * 60 // rate
    assert set(steps) == {1 / 60}
    assert set(frames) == {1 / rate}


def test_catching_up_is_capped_and_the_rest_forgotten():
    app, steps = stepping(step=0.25, max_steps=3)
    app.update(1e300)
    assert len(steps) == 3
    app.update(0.375)
    assert (len(steps), app.alpha) == (4, 0.5)


def test_neighbouring_fixed_stages_take_turns():
    app, log = App(), []
    app.add_stage("contacts", after=Stage.SIMULATE, fixed=True)
    app.system("contacts")(lambda app: log.append("contacts"))
    app.system(Stage.SIMULATE)(lambda app: log.append("step"))
    app.update(2 / 60)
    assert log == ["step", "contacts"] * 2


def test_each_reader_has_its_own_cursor():
    app = App()
    app.send(Hit(0))
    eager, slow, picky = app.reader(Hit), app.reader(Hit), app.reader(Headshot)
    app.send(Hit(1))
    assert eager.read() == [Hit(1)]
    app.send(Headshot(2))
    for _ in range(10):
        app.update(1 / 60)
    assert eager.read() == picky.read() == [Headshot(2)]
    assert slow.read() == [Hit(1), Headshot(2)]
    assert eager.read() == slow.read() == []


def test_unread_events_are_bounded():
    app = App()
    reader = app.reader(Hit, limit=2)
    for damage in range(5):
        app.send(Hit(damage))
    assert (reader.read(), reader.missed) == ([Hit(3), Hit(4)], 3)
    event = Hit(5)
    app.send(event)
    remains = weakref.ref(event)
    del event, reader
    assert remains() is None


def test_commands_are_flushed_between_stages():
    app, log = App(), []
    app.system(Stage.NET)(lambda app: app.defer(app.defer, log.append, "command"))
    app.system(Stage.NET)(lambda app: log.append("same stage"))
    app.system(Stage.INPUT)(lambda app: log.append("next stage"))
    app.system(Stage.PRESENT)(lambda app: app.defer(log.append, "after the last"))
    app.update(0)
    assert log == ["same stage", "command", "next stage", "after the last"]


def test_systems_can_be_timed():
    now = [0.0]
    app = App(clock=lambda: now[0])

    @app.system(Stage.INPUT)
    def work(app):
        now[0] += app.dt

    app.update(8)
    assert app.timings == {}
    app.timed = True
    app.update(0.5)
    app.update(0.25)
    assert app.timings == {"work": Timing(calls=2, total=0.75, last=0.25, worst=0.5)}
    assert "work: 375.000 ms, worst 500.000" in app.describe()


def test_the_first_state_is_entered_after_every_startup_system():
    app, log = App(state="menu"), []
    app.on_enter("menu")(lambda app: log.append("enter"))
    app.system(Stage.NET)(lambda app: log.append("frame"))
    app.startup(lambda app: app.defer(log.append, "built by a command"))
    app.startup(lambda app: log.append("built"))
    assert log == []
    app.update(0)
    app.update(0)
    assert log == ["built", "built by a command", "enter", "frame", "frame"]


def test_a_state_changes_between_stages_with_its_hooks():
    app, log = App(state="menu"), []
    app.on_exit("menu")(lambda app: log.append(f"exit {app.state}"))
    app.on_enter("play")(lambda app: log.append(f"enter {app.state}"))
    app.system(Stage.INPUT)(lambda app: app.set_state("play"))
    app.system(Stage.INPUT, when=in_state("menu"))(lambda app: log.append("menu"))
    app.system(Stage.PRESENT, when=in_state("play", "pause"))(lambda app: log.append("play"))
    app.update(0)
    app.update(0)
    assert log == ["menu", "exit menu", "enter play", "play", "play"]


def test_a_state_set_at_startup_follows_the_first():
    app, log = App(state="boot"), []
    app.startup(lambda app: app.set_state("menu"))
    for state in ("boot", "menu"):
        app.on_enter(state)(lambda app: log.append(app.state))
    app.update(0)
    assert log == ["boot", "menu"]


def test_an_error_in_a_system_leaves_the_app_usable():
    app, steps = stepping()
    app.system(Stage.NET)(lambda app: 1 / (app.frame - 1))
    with pytest.raises(ZeroDivisionError):
        app.update(1 / 60)
    app.update(1 / 60)
    assert len(steps) == 1


def test_only_the_standard_library_is_loaded():
    code = """
import sys
before = set(sys.modules)
import windthrow.schedule, windthrow.streaming
print(*{name.split(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
"""
    assert run_python(code) == "windthrow"
