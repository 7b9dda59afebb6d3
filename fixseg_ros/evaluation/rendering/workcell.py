"""A table at which robots and people work."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from fixseg_ros.evaluation.rendering import arms, fittings, machinery, mesh, rooms
from fixseg_ros.evaluation.rendering.kinds import VGA_WIDTH, Kind
from fixseg_ros.evaluation.rendering.noise import pick
from fixseg_ros.evaluation.rendering.solids import clearance, shifted
from fixseg_ros.evaluation.rendering.stocking import Support, any_object, stock
from fixseg_ros.evaluation.rendering.surroundings import ELBOW_ROOM, surroundings
from fixseg_ros.evaluation.rendering.world import Body, Setting, World, look_at, place, plane

_TRIES = 8
_CENTRAL = 170  # pixels from the picture's centre within which an arm grasps
_WRIST_VIEWS = 0.25
_EQUIPPED = 0.55  # the share of tables with rails and machines along their sides


def workcell(rng: Generator, kind: Kind, focal: float) -> Setting:
    """A table with objects, and arms over it or a gripper on the camera."""
    wrist, span = rng.random() < _WRIST_VIEWS, rng.uniform(*kind.span)
    pose = look_at(
        (0, 0, 0.04), span * focal / VGA_WIDTH, rng.uniform(*kind.pitch), rng.uniform(-70, 70)
    )
    if wrist:
        pose = look_at((0, 0, 0), rng.uniform(0.42, 0.65), rng.uniform(50, 90), rng.uniform(0, 360))
        span = np.linalg.norm(pose.position) * VGA_WIDTH / focal
    area = span * rng.uniform(0.55, 0.9, 2)
    size = area + rng.uniform(0.05, 0.9, 2)
    scenery, fixtures = surroundings(rng, size, pose), []
    for layer in range(3, 3 + rng.integers(3)):
        sheet = fittings.mat(rng, rng.uniform(0.4, 0.8, 2) * area, layer)
        if rng.random() < 0.35:
            sheet = fittings.markers(rng, rng.uniform(0.2, 0.7) * area.min(), layer)
        scenery.append(place([sheet], rng.uniform(-0.2, 0.2, 2) * area, rng.normal(0, 20)))
    if rng.random() < 0.2:
        look = fittings.bin_material(rng)
        fixtures.append(Body(fittings.bin_walls(rng, area, 0.025, look)))
        scenery.append(Body([fittings.flat(area, look, 6)]))
    for x, fitting in ((-0.23, fittings.stove), (0.23, fittings.sink)):
        if (size - area)[1] > 0.7 and size[0] > 0.9:
            fixtures.append(place(fitting(rng), (x, area[1] / 2 + 0.19)))
    for quarter in rng.permutation(4)[: rng.integers(1, 5) * (rng.random() < _EQUIPPED)]:
        at = mesh.turn('z', 90 * quarter) @ (0, area[1 - quarter % 2] / 2 + 0.02, 0)
        rig = place(machinery.rig(rng), at, 90 * quarter)
        fixtures += [rig] if clearance([rig], pose.position) > ELBOW_ROOM else []
    headroom = min(0.3, 0.4 * pose.position[2])
    objects = stock(
        rng, kind, Support((0, 0, 0), area, headroom), kind.any_count(rng), rng.random() < 0.15
    )
    carried = []
    if wrist:
        ahead = rng.uniform(0.11, 0.19)
        grasp = (rng.normal(0, 0.012), ahead * rng.uniform(40, 190) / focal, ahead)
        tilt = mesh.turn('x', rng.uniform(-140, -105))
        carried = shifted(
            machinery.fitted_out(rng, arms.gripper(rng, rng.uniform(0.01, 0.09))), grasp, tilt
        )
    for _ in range(0 if wrist else pick(rng, {1: 3, 2: 1})):
        for _ in range(_TRIES):
            arm, held = _reach(rng, kind, objects, area)
            x, y, z = pose.to_camera(np.array(arm.position))
            in_view = focal * np.hypot(x, y) < _CENTRAL * z
            if in_view and clearance([arm], pose.position) > ELBOW_ROOM:
                fixtures.append(arm)
                objects += held
                break
    surface = plane(rooms.surface_material(rng, kind, False), size, tile=rng.uniform(0.9, 1.8))
    return World(surface, objects, scenery=scenery, fixtures=fixtures, carried=carried), pose


def _reach(
    rng: Generator, kind: Kind, objects: list[Body], area: np.ndarray
) -> tuple[Body, list[Body]]:
    """An arm at or over an object, and what it holds, if anything."""
    boxes = [mesh.bounds(body.triangles) for body in objects]
    spot = rng.uniform(-0.4, 0.4, 2) * area
    if boxes and rng.random() < 0.6:
        spot = boxes[rng.integers(len(boxes))].mean(axis=0)[:2]
    tops = [
        high[2] for low, high in boxes if ((low[:2] - 0.05 < spot) & (spot < high[:2] + 0.05)).all()
    ]
    grasp = np.array([*spot, max([0.03, *tops]) + 0.12 * rng.random() ** 2])
    gap, held = rng.uniform(0.01, 0.09), []
    if rng.random() < 0.35:
        thing = any_object(rng, kind, rng.uniform(0.06, 0.13))
        extent = np.ptp(thing.bounds, axis=0)
        gap, held = min(extent[:2].min(), 0.09), [thing.pushed(*grasp)]
        grasp[2] += 0.75 * extent[2]
    if rng.random() < 0.4:
        return place(arms.human_arm(rng, gap), grasp), held
    return place(machinery.fitted_out(rng, arms.robot_arm(rng, gap)), grasp), held
