"""Robot arms and people. Grippers and hands grasp at the origin, with the wrist towards +z."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from fixseg_ros.evaluation.rendering import materials, mesh, prints
from fixseg_ros.evaluation.rendering.noise import any_colour, hsv, near_colour, pick
from fixseg_ros.evaluation.rendering.solids import (
    SIDES,
    blob,
    cord,
    direction,
    limb,
    rod,
    shifted,
    slab,
    towards,
)
from fixseg_ros.evaluation.rendering.world import Material, Part, paint

_BLACK, _WHITE, _GREY = (26, 25, 25), (232, 232, 230), (140, 138, 135)
_PAINTS = {_WHITE: 4, _GREY: 2, _BLACK: 4, (20, 115, 235): 1.5, (185, 115, 50): 1.5}
_WRIST = 0.15  # metres from the grasp


def gripper(rng: Generator, gap: float) -> list[Part]:
    """Two fingers `gap` apart, straight or on linkages, and their housing."""
    case, finger, pad = _robot_paint(rng), _robot_paint(rng, 0.6), _robot_paint(rng, 0.6)
    thick, wide, palm = rng.uniform((0.007, 0.014, 0.036), (0.018, 0.03, 0.09))
    linked = rng.random() < 0.5
    palm = 0.04 if linked else max(palm, gap / 2 + thick)
    parts = [blob((palm, 0.03, 0.036), (0, 0, 0.115), case, rng.uniform(3, 9))]
    for side in SIDES:
        x = side * (gap + thick) / 2
        parts.append(slab((thick, 0.85 * wide, 0.035), (x, 0, -0.015), pad))
        parts.append(slab((1.3 * thick, wide, 0.025 if linked else 0.075), (x, 0, 0.02), finger))
        for y in (-wide / 2, wide / 2) if linked else ():
            knuckle = (x + side * 0.018, y, 0.068)
            parts.append(cord([(x, y, 0.035), knuckle, (side * 0.025, y, 0.1)], 0.007, finger))
        parts.append(
            rod((x, -0.7 * wide, 0.035), (x, 0.7 * wide, 0.035), 0.003, materials.steel(rng))
        )
    return parts


def robot_arm(rng: Generator, gap: float) -> list[Part]:
    """A gripper and the links behind it, which reach the origin from above or from a side."""
    back = direction(rng, *pick(rng, {(65, 90): 3, (15, 65): 2}))
    parts = shifted(
        gripper(rng, gap), (0, 0, 0), towards(back) @ mesh.turn('z', rng.uniform(0, 180))
    )
    shell, joint, wire = _robot_paint(rng), _robot_paint(rng), _robot_paint(rng, 0.7)
    sticker = materials.printed(rng, prints.palette(rng, any_colour(rng)), 64)
    radius, boxy, out = rng.uniform(0.022, 0.045), rng.random() < 0.35, direction(rng, 0, 0)
    out = -out if out @ back < 0 else out
    up, axle = np.eye(3)[2], np.cross(out, (0, 0, 1))
    steps = [
        back,
        out + rng.uniform(0.2, 1.2) * up,
        out + rng.uniform(-0.3, 0.5) * up,
        0.5 * out - up,
    ]
    start = back * (_WRIST - 0.01)
    cable = [start + radius * axle]
    for step, length in zip(
        steps, rng.uniform((0.06, 0.12, 0.3, 0.5), (0.16, 0.3, 0.5, 0.7)), strict=True
    ):
        stop = start + length * step / np.linalg.norm(step)
        link = [rod((0, 0, 0), (0, 0, length), radius, shell)]
        if boxy:
            link = [slab((1.9 * radius, 1.5 * radius, length), (0, 0, 0), shell)]
        link.append(rod((0, 0, 0.1 * length), (0, 0, 0.1 * length + 0.02), 1.1 * radius, joint))
        if rng.random() < 0.4:
            link.append(
                slab((radius, 2.04 * radius, 0.25 * length), (0, 0, 0.45 * length), sticker)
            )
        parts += shifted(link, start, towards(step))
        for half, girth, look in ((1.3, 1.25, shell), (1.55, 1.1, joint)):
            parts.append(
                rod(stop - half * radius * axle, stop + half * radius * axle, girth * radius, look)
            )
        cable += [
            (start + stop) / 2 + 2 * radius * axle + rng.normal(0, 0.015, 3),
            stop + 1.6 * radius * axle,
        ]
        start, radius = stop, radius * rng.uniform(1, 1.25)
    return [*parts, cord(cable, rng.uniform(0.002, 0.007), wire)] if rng.random() < 0.7 else parts


def human_arm(rng: Generator, gap: float) -> list[Part]:
    """A hand, bare or gloved, and an arm in a long or a short sleeve."""
    value = rng.uniform(0.25, 0.95)
    skin = paint(hsv(rng.uniform(12, 28), rng.uniform(0.62, 0.76) - 0.42 * value, value), 0.08, 12)
    hand = materials.plain(rng, any_colour(rng)) if rng.random() < 0.1 else skin
    cloth, curl, fan = _cloth(rng), rng.uniform(0, 45), rng.uniform(0, 0.45)
    lift, flip = max(gap / 2, 0.02), rng.choice(SIDES)
    parts = [blob((0.043, 0.017, 0.054), (0, lift, 0.085), hand, 2.8)]
    for x, length in zip((-0.031, -0.011, 0.01, 0.03), (0.022, 0.028, 0.031, 0.028), strict=True):
        points, bend = [np.array([flip * x, lift, 0.048])], np.radians(curl + rng.normal(0, 7))
        for i in (0.3, 1.2, 2):
            way = np.array([flip * x * fan / 0.03, -np.sin(i * bend), -np.cos(i * bend)])
            points.append(points[-1] + length * way)
        parts.append(cord(np.array(points), 0.0092, hand))
    thumb = [(flip * 0.025, lift, 0.11), (flip * 0.056, 0.3 * lift, 0.07)]
    parts.append(cord([*thumb, (flip * (0.04 + 0.1 * fan), -0.6 * lift, 0.035)], 0.012, hand))
    wrist = np.array([0, lift, _WRIST - 0.01])
    elbow = wrist + np.array([*rng.normal(0, (0.05, 0.02)), 0.26])
    parts.append(limb(wrist, elbow, 0.025, skin, 1.65))
    cuff = wrist + (elbow - wrist) * rng.uniform(0.1, 1)
    shoulder = elbow + np.array([rng.normal(0, 0.1), 0.15, 0.5])
    parts += [rod(cuff, elbow + 0.01, 0.045, cloth), limb(elbow, shoulder, 0.048, cloth, 1.4)]
    return shifted(parts, (0, 0, 0), towards(direction(rng, 12, 55)))


def legs(rng: Generator) -> list[Part]:
    """A standing person, up to the shoulders."""
    trousers, shoes = _cloth(rng), materials.plain(rng, any_colour(rng))
    parts = [blob((0.21, 0.13, 0.36), (0, 0, 1.15), _cloth(rng), 3)]
    for side in SIDES:
        x, y = side * rng.uniform(0.09, 0.2), rng.normal(0, 0.1)
        parts.append(limb((x, y, 0.11), (side * 0.09, 0, 0.85), 0.055, trousers, 1.7))
        parts.append(blob((0.05, 0.13, 0.04), (x, y - 0.05, 0.04), shoes, 2.6))
    return parts


def _robot_paint(rng: Generator, black: float = 0) -> Material:
    if rng.random() < 0.1:
        return materials.steel(rng)
    colour = _BLACK if rng.random() < black else pick(rng, _PAINTS)
    return materials.plain(rng, near_colour(rng, np.array(colour), 0.5))


def _cloth(rng: Generator) -> Material:
    colour = any_colour(rng)
    if rng.random() < 0.3:
        return Material(prints.pattern(rng, prints.palette(rng, colour)))
    return Material(prints.skin(rng, colour))
