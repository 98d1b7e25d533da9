import pytest

from windthrow.schedule import App, Stage, in_state, world_is_live, world_left


def watching(condition, **options):
    """An app with a system in each stage, and the (frame, stage) of each run."""
    app, runs = App(**options), []
    for stage in Stage:
        app.system(stage, when=condition)(lambda app, s=stage: runs.append((app.frame, s)))
    return app, runs


def log_out_in(app, stage, frame):
    @app.system(stage, when=lambda app: app.frame == frame)
    def log_out(app):
        app.world_live = False


def run(app, frames, dt=1 / 60):
    for _ in range(frames):
        app.update(dt)


def test_the_flag_starts_set_and_has_no_lag():
    app, runs = watching(world_is_live)
    assert app.world_live is True
    log_out_in(app, Stage.INPUT, frame=1)
    run(app, 3)
    assert runs == [(1, "NET"), (1, "INPUT")]


@pytest.mark.parametrize("dt", [0, 1 / 240, 1 / 60, 1 / 10])
@pytest.mark.parametrize("passed", range(1, 6))
def test_each_system_sees_the_edge_once_and_in_that_frame_unless_its_stage_has_passed(passed, dt):
    stages = list(Stage)
    app, runs = watching(world_left)
    log_out_in(app, stages[passed - 1], frame=1)
    app.update(1 / 60 if stages[passed - 1] is Stage.SIMULATE else dt)
    run(app, 9, dt)
    assert runs == [(1, s) for s in stages[passed:]] + [(2, s) for s in stages[:passed]]


def test_an_edge_is_seen_even_if_the_flag_has_risen_again():
    app, runs = watching(world_left)
    for _ in range(2):
        run(app, 2)
        app.world_live = False
        app.world_live = True
    run(app, 2)
    assert runs == [(frame, stage) for frame in (3, 5) for stage in Stage]
    assert app.worlds_left == 2


def test_no_edge_without_a_fall():
    app, runs = watching(world_left, world_live=False)
    app.world_live = False
    run(app, 2)
    app.world_live = True
    run(app, 2)
    assert runs == []


def test_a_system_is_not_told_of_a_fall_before_its_time():
    app, runs = App(), []
    app.world_live = False
    app.system(Stage.NET, when=world_left)(runs.append)
    run(app, 2)
    assert runs == []


def test_the_edge_waits_for_the_other_conditions():
    app, runs = watching((world_left, in_state("menu")), state="play")
    app.world_live = False
    run(app, 2)
    app.set_state("menu")
    run(app, 2)
    assert runs == [(3, stage) for stage in Stage]


def test_a_gate_and_a_body_may_both_ask():
    app, answers = App(), []
    app.system(Stage.NET, when=lambda app: world_left(app))(
        lambda app: answers.append(world_left(app))
    )
    app.world_live = False
    run(app, 3)
    assert answers == [True]
