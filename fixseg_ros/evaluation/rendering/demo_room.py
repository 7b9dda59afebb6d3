"""The demo's room, with a fixed place for everything, and the robot's tour of it."""

from __future__ import annotations

import numpy as np

from fixseg_ros.evaluation.rendering import demo, furniture, mesh, rooms
from fixseg_ros.evaluation.rendering.staging import Staging
from fixseg_ros.evaluation.rendering.surfaces import surface_texture
from fixseg_ros.evaluation.rendering.tour import Route, drifting
from fixseg_ros.evaluation.rendering.world import Light, Material, World, place, plane
from fixseg_ros.geometry.camera import Camera

_ROUTE = Route(np.array([0.9, 0.7]), height=1.1, pitch=30, pan=75)
_WALLS = np.array([[-2.6, -2.4], [2.6, 2.4]])
_RED, _BLUE, _GREEN, _YELLOW = (
    (main, (225, 238, 242), (110, 55, 25), (50, 190, 245))
    for main in ((45, 45, 200), (175, 95, 30), (70, 135, 45), (45, 205, 240))
)
# At each quarter of the lap: the furniture, its seed, and the metres from the route to its middle.
# Then the shape, seed and colours of what stands in a row on its top support.
_PIECES = (
    (furniture.table, 15, 1.1, (('carton', 5, _BLUE), ('can', 4, _RED), ('bottle', 13, _GREEN))),
    (furniture.shelving, 13, 1.3, (('can', 7, _BLUE), ('ball', 0, _RED), ('carton', 9, _GREEN))),
    (furniture.table, 9, 1.05, (('mug', 7, _RED), ('fruit', 4, _GREEN), ('carton', 3, _YELLOW))),
    (furniture.cabinet, 1, 1.1, (('bottle', 5, _BLUE), ('can', 2, _GREEN))),
)
# On the floor after each.
_LOOSE = (('ball', 5, _YELLOW), ('carton', 8, _RED), ('can', 11, _BLUE), ('carton', 2, _GREEN))
_LOOSE_AWAY = 1.2  # metres from the route
_ROW = 0.28  # of a support's length, between two things


def stage_tour() -> Staging:
    """Fifteen things on two tables, a shelf, a cabinet and the floor, and a robot with odometry."""
    fixtures, objects = [], []
    for quarter, (make, seed, away, things) in enumerate(_PIECES):
        parts, supports = make(np.random.default_rng(seed))
        at, yaw = _ROUTE.beside(quarter / 4, away)
        fixtures.append(place(parts, at, yaw))
        top = supports[-1]
        for number, (name, seed, colours) in enumerate(things):
            along = _ROW * top.size[0] * (number - (len(things) - 1) / 2)
            spot = mesh.turn('z', yaw) @ np.add(top.centre, (along, -0.06, 0)) + (*at, 0)
            objects.append(demo.thing(name, seed, colours, spot, yaw + 25 * (number - 0.5)))
        at, yaw = _ROUTE.beside((quarter + 0.5) / 4, _LOOSE_AWAY)
        objects.append(demo.thing(*_LOOSE[quarter], at, yaw + 30))
    floor = plane(Material(surface_texture(np.random.default_rng(5), 'wood', 1024)), tile=2)
    walls = rooms.walls(np.random.default_rng(6), _WALLS, 0)
    lights = (Light((0.3, -0.4, 3.5), (0.45, 0.48, 0.5), 0.25),)
    world = World(floor, objects, lights, (0.62, 0.6, 0.58), walls, fixtures, furnished=True)
    camera = Camera(520, 520, 319.5, 239.5, baseline=0.06)
    odometry = drifting(np.random.default_rng(0), _ROUTE.pose)
    return Staging(
        world, _ROUTE.pose, camera, optics=demo.OPTICS, sensor=demo.SENSOR, odometry=odometry
    )
