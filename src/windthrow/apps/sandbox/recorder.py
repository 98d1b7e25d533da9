"""Plays the script offscreen, and keeps its pictures, its timings and the state of its world."""

import json
import time
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from windthrow.adapters.panda3d import save_gif, save_picture, screenshot
from windthrow.apps.sandbox import grid
from windthrow.apps.sandbox.game import Game
from windthrow.apps.sandbox.ruins import share_loose
from windthrow.apps.sandbox.script import CUT, FILM, RATE, Script
from windthrow.core.files import write_file

Report = dict[str, Any]

_VERSION = 1  # of report.json
_GIF_WIDTH = 640  # pixels, at most
_GIF_TOLERANCE = 32  # levels; a smaller change, such as a leaf's flutter, is not stored


def play_tour(base: Any, game: Game, folder: Path, rate: int) -> Report:
    """Only the frames that are kept are drawn: the named ones, and `rate` a second of the film."""
    pictures: list[Report] = []
    film: list[Image.Image] = []
    costs, drawing = [], []
    filmed = 0
    for frame in Script(base, game).frames():
        start, stepped = time.perf_counter(), game.rapier_seconds
        game.app.update(1 / RATE)
        spent, stepped = time.perf_counter() - start, game.rapier_seconds - stepped
        if game.app.world_live and not game.covered:
            costs.append((spent - stepped, stepped, len(game.world.woods), not game.far.idle))
        in_film = frame == FILM and filmed * rate % RATE < rate
        filmed += frame == FILM
        if in_film or frame not in (FILM, CUT):
            start = time.perf_counter()
            base.taskMgr.step()
            image = screenshot(base)
            drawing.append(time.perf_counter() - start)
            name = f"{len(pictures) + 1:04}.png"
            save_picture(image, folder / name)
            pictures.append({"file": name, "name": "" if in_film else frame, **state_of(game)})
            if in_film:
                image.thumbnail((_GIF_WIDTH, _GIF_WIDTH), Image.Resampling.LANCZOS)
                film.append(image)
    save_gif(film, folder / "tour.gif", rate=rate, tolerance=_GIF_TOLERANCE)
    ours, rapier, trees, streaming = np.transpose(costs)
    report = {
        "version": _VERSION,
        "seed": game.world.seed,
        "frames": len(costs),
        "streaming_frames": int(streaming.sum()),
        "fewest_trees": int(trees.min()),
        "milliseconds": {
            "ours": _spread(ours),
            "rapier": _spread(rapier),
            "ours_and_rapier": _spread(ours + rapier),
            "drawing": _spread(drawing),
        },
        "sounds": dict(game.sounds.played),
        "pictures": pictures,
    }
    write_file(folder / "report.json", json.dumps(report, indent=1).encode())
    return report


def state_of(game: Game) -> Report:
    """What there is at present, with the damage to the home tile if that is loaded."""
    world = game.world
    ruins = world.ruins.structures.get(grid.HOME, {})
    grove = world.woods.groves.get(grid.HOME)
    parts = [body.tree for body in grove.own] if grove else []
    return {
        "frame": game.app.frame,
        "state": game.app.state,
        "covered": game.covered,
        "progress": game.far.progress,
        "position": world.player.feet.round(2).tolist(),
        "tiles": len(game.far.resident),
        "trees": len(world.woods),
        "bodies": len(world.physics.world.rigid_bodies),
        "colliders": len(world.physics.world.colliders),
        "nodes": len(world.scene.root.find_all_matches("**/*")),
        "particles": world.dust.emitted,
        "home": {
            "loose": {name.rsplit("/", 1)[0]: share_loose(ruin) for name, ruin in ruins.items()},
            "stumps": sum(bool(part.cuts) and not part.is_fallen for part in parts),
            "logs": sum(part.is_fallen for part in parts),
        },
    }


def _spread(seconds: Any) -> dict[str, float]:
    median, high, worst = (1000 * np.percentile(seconds, (50, 99, 100))).round(3).tolist()
    return {"median": median, "p99": high, "max": worst}
