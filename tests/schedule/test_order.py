from itertools import permutations

import pytest

from windthrow import WindthrowError
from windthrow.schedule import App, Stage, in_state, world_is_live


def note(app, log, name, stage=Stage.INPUT, **options):
    def system(app):
        log.append(name)

    system.__qualname__ = name
    app.system(stage, **options)(system)


def stages(app):
    return [line.split()[0] for line in app.describe().splitlines() if line[0] != " "]


def test_stages_run_in_order_however_plugins_are_added():
    for order in permutations(Stage):
        app, log = App(), []
        app.add(*(lambda app, s=stage, log=log: note(app, log, s.name, s) for stage in order))
        app.update(1 / 60)
        assert log == ["NET", "INPUT", "STREAM", "SIMULATE", "PRESENT"]


def test_own_stages_sit_beside_what_they_name_however_they_are_added():
    declarations = {
        "first": {"before": Stage.NET},
        "camera": {"before": Stage.PRESENT},
        "ai": {"after": Stage.INPUT},
        "audio": {"after": Stage.INPUT},
        "late": {"after": "camera", "before": Stage.PRESENT},
    }
    for order in permutations(declarations):
        app = App()
        for name in order:
            app.add_stage(name, **declarations[name])
        assert " ".join(stages(app)) == (
            "first NET INPUT ai audio STREAM SIMULATE camera late PRESENT"
        )


def test_sets_order_systems_and_may_be_named_before_they_exist():
    app, log = App(), []
    note(app, log, "last", after="move")
    note(app, log, "move", sets="move")
    note(app, log, "think", sets=["think", "npc"])
    note(app, log, "free")
    app.add_set("empty", after="think", before="move")
    app.update(0)
    assert log == ["think", "move", "last", "free"]


def test_a_set_gates_its_members():
    app, log = App(world_live=False), []
    app.add_set("world", when=world_is_live)
    note(app, log, "inside", sets="world")
    note(app, log, "outside")
    app.update(0)
    assert log == ["outside"]


def test_a_cycle_of_sets_is_named():
    app = App()
    app.add_set("a", before="b")
    app.add_set("b", before="c")
    app.add_set("c", before="a")
    app.add_set("innocent", after="a")
    with pytest.raises(WindthrowError, match=r"cycle: set 'a' -> set 'b' -> set 'c' -> set 'a'$"):
        app.update(0)


def test_a_cycle_of_stages_is_named():
    app = App()
    app.add_stage("odd", after=Stage.STREAM, before=Stage.INPUT)
    with pytest.raises(WindthrowError, match="cycle: INPUT -> STREAM -> odd -> INPUT"):
        app.update(0)


def test_a_set_at_odds_with_the_stages_is_a_cycle():
    app = App()
    note(app, [], "draw", Stage.PRESENT, sets="drawing")
    note(app, [], "steer", Stage.INPUT, after="drawing")
    with pytest.raises(WindthrowError, match="cycle") as raised:
        app.update(0)
    assert all(word in str(raised.value) for word in ("draw", "steer", "PRESENT", "'drawing'"))


def test_a_system_cannot_name_another_function():
    with pytest.raises(WindthrowError, match="name a set here, not the function"):
        App().system(Stage.INPUT, after=print)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda app: app.system(print), "name a stage here"),
        (lambda app: app.system(3), "named by a string"),
        (lambda app: app.system("nowhere")(print), "unknown stage 'nowhere'"),
        (lambda app: app.system(Stage.NET, after="phisics")(print), "did you mean 'physics'"),
        (lambda app: app.system(Stage.NET, when=True), "functions of the app"),
        (lambda app: app.system(Stage.NET)(None), "must be a function"),
        (lambda app: app.add_stage("adrift"), "needs a place"),
        (lambda app: app.add_stage("NET", after=Stage.INPUT), "already a stage"),
        (lambda app: app.add(42), "plugin"),
        (lambda app: app.add(id, id), "already been added"),
        (lambda app: app.reader("teleport"), "class of its events"),
        (lambda app: app.update(-1), "dt"),
        (lambda app: app.update(float("nan")), "dt"),
        (lambda app: app.defer(app.update, 0), "within an update"),
    ],
)
def test_mistakes_are_explained(mistake, message):
    app = App()
    app.add_set("physics")
    with pytest.raises(WindthrowError, match=message):  # noqa: PT012 - some surface on resolving
        mistake(app)
        app.update(0)


def test_the_resolved_order_is_printed():
    app = App()
    note(app, [], "menu", Stage.PRESENT, when=in_state("menu"))
    note(app, [], "steer", when=world_is_live)
    note(app, [], "steer")
    assert app.describe().splitlines() == [
        "NET",
        "INPUT",
        "  steer when world_is_live",
        "  steer #2",
        "STREAM",
        "SIMULATE (fixed step)",
        "PRESENT",
        "  menu when in_state('menu')",
    ]


def test_a_system_added_during_a_frame_joins_the_next():
    app, log = App(), []
    app.system(Stage.NET, when=lambda app: app.frame == 1)(lambda app: note(app, log, "late"))
    app.update(0)
    assert log == []
    app.update(0)
    assert log == ["late"]
