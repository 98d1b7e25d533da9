"""Small helpers for the tests of boxes."""

from windthrow.boxes import Destructible, Field

FRAME = 1 / 60


def one_box(size=(128, 64), *, seed=1, center=(200, 80), placing=None, **settings):
    field = Field(seed=seed)
    return field, field.add(Destructible(**settings), center, size, **(placing or {}))


def of_type(kind, events):
    return [event for event in events if isinstance(event, kind)]


def strike(field, chunk, at, damage=None, **options):
    """The events of one hit, by default of just enough damage to break the chunk."""
    field.hit(chunk, at, field.chunks[chunk].health if damage is None else damage, **options)
    return field.step(FRAME)


def settle(field):
    """Every event until no damage is left to deal."""
    events = field.step(FRAME)
    while field.pending:
        events += field.step(FRAME)
    return events
