import zlib

import numpy as np
import pytest

from tests.damage.models import wall
from tests.support import ROOT
from windthrow import WindthrowError
from windthrow.fracture import STONE, Blast, Breakable, Projectile

FIXTURES = ROOT / "tests" / "fixtures"
CHANNEL = (0.3, 1.5, -1), (0.5, 1.7, 1)


def facts(breakable):
    islands = [
        (i.fragments, i.held, i.mass, *i.center, *i.inertia.flat) for i in breakable.islands()
    ]
    plugs = [(plug.id, plug.volume) for plug in breakable.plugs]
    return breakable.health.tolist(), breakable.anchored, breakable.bake.digest(), islands, plugs


def battered():
    breakable = Breakable(wall())
    breakable.hit(Blast(at=(-1, 1, 0), radius=0.8, damage=2))
    breakable.bore(*CHANNEL, 0.1)
    breakable.bore((0, 1.6, 0), (2, 1.6, 0), 0.05)
    return breakable


def test_a_bore_conserves_volume_and_spares_other_instances():
    bake, digest = wall(), wall().digest()
    breakable, other = Breakable(bake), Breakable(bake)
    broke = breakable.bore(*CHANNEL, 0.1)
    plugs = sum(plug.volume for plug in broke.plugs)
    slant = np.linalg.norm(np.subtract(*CHANNEL)) / 2
    assert plugs == pytest.approx(np.pi * 0.1**2 * 0.3 * slant, rel=0.1)
    left = sum(island.mass for island in breakable.islands()) / STONE.density
    assert left + plugs == pytest.approx(4 * 3 * 0.3, rel=1e-9)
    assert broke.splits[0].before.mass > broke.splits[0].after[0].mass
    assert breakable.bake.bonds.areas.sum() < bake.bonds.areas.sum()
    assert (other.bake, bake.digest(), other.plugs) == (bake, digest, ())


def test_a_bore_that_misses_or_is_bad_changes_nothing():
    breakable = Breakable(wall())
    before = facts(breakable)
    assert not breakable.bore((9, 9, -1), (9, 9, 1), 0.1)
    for arguments in (*CHANNEL, -1), (CHANNEL[0], CHANNEL[0], 0.1), ((0, np.nan, 0), (1, 1, 1), 1):
        with pytest.raises(WindthrowError):
            breakable.bore(*arguments)
    assert facts(breakable) == before


def test_a_wide_bore_frees_what_it_swallows_and_what_it_cuts_off():
    breakable = Breakable(wall())
    broke = breakable.bore((-3, 0.3, 0), (3, 0.3, 0), 0.6)
    assert max(island.mass for island in broke.detached) > 4 * 2 * 0.3 * STONE.density
    assert len(breakable.anchored) < len(Breakable(wall()).anchored)
    assert not breakable.settle()


def test_a_state_restores_exactly_and_goes_on_alike():
    original, copy = battered(), Breakable(wall(), anchor=None)
    copy.restore(original.save())
    assert facts(copy) == facts(original)
    for each in original, copy:
        each.hit(Projectile(at=(0, 1, 0), radius=2.5, damage=1.5))
        each.settle((0, -300, 0))
    assert facts(copy) == facts(original)
    copy.restore(Breakable(wall()).save())
    assert facts(copy) == facts(Breakable(wall()))


def test_a_state_is_a_few_bytes():
    breakable = Breakable(wall())
    breakable.hit(Blast(at=(0, 1, 0), radius=0.5, damage=10))
    assert len(breakable.save()) < 200


def test_bad_states_are_refused_and_change_nothing():
    breakable = battered()
    before, good = facts(breakable), breakable.save()
    flipped = [good[:i] + bytes([good[i] ^ 1]) + good[i + 1 :] for i in range(len(good))]
    short = zlib.compress(zlib.decompress(good[10:], -15)[:-3], wbits=-15)
    resealed = good[:6] + zlib.crc32(short).to_bytes(4, "little") + short
    for bad in *flipped, good[:-1], good + b"\0", resealed, b"", "text":
        with pytest.raises(WindthrowError, match="saved damage"):
            breakable.restore(bad)
    with pytest.raises(WindthrowError, match="another bake"):
        breakable.restore(Breakable(wall(seed=2)).save())
    with pytest.raises(WindthrowError, match="newer version 2"):
        breakable.restore(good[:4] + b"\2\0" + good[6:])
    assert facts(breakable) == before
