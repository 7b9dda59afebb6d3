"""A sample that is no surface, and more objects than a table usually has."""

import cv2
import numpy as np
import pytest

from fixseg_ros import Camera, Config, Frame, Segmenter
from fixseg_ros.evaluation.rendering.noise import hsv
from fixseg_ros.evaluation.rendering.scenes import render_scene
from fixseg_ros.evaluation.rendering.surfaces import surface_texture
from fixseg_ros.evaluation.rendering.view import render_view
from fixseg_ros.evaluation.rendering.world import Material, World, cylinder, look_at, plane


def still(frame, sample):
    segmenter = Segmenter(Config(persistence=False))
    segmenter.set_surface(sample)
    return segmenter.process(frame)


def test_a_sample_that_is_mostly_objects_is_named_and_does_as_well_as_none():
    scene = render_scene(3, 'paper', 1)
    shot = scene.shots[0]
    largest = np.bincount(shot.label.ravel())[1:255].argmax() + 1
    x, y, width, height = cv2.boundingRect((shot.label == largest).view(np.uint8))
    frame = Frame(shot.frame.image)
    bare, none, spoilt = (
        still(frame, each)
        for each in (scene.surface, None, frame.image[y : y + height, x : x + width])
    )
    assert bare.sample_fits and none.sample_fits and not spoilt.sample_fits
    assert none.objects and np.array_equal(spoilt.labels, none.labels)


@pytest.mark.parametrize(('columns', 'rows'), [(16, 12), (25, 20)])
def test_hundreds_of_small_pucks_are_each_found_and_boxed(columns, rows):
    rng, camera, pitch = np.random.default_rng(0), Camera(580, 580, 319.5, 239.5), 0.76 / columns
    places = (
        np.indices((columns, rows)).reshape(2, -1).T - ((columns - 1) / 2, (rows - 1) / 2)
    ) * pitch
    pucks = [cylinder(0.3 * pitch, 0.015, at, hsv(rng.uniform(0, 360), 0.8, 0.8)) for at in places]
    pose, table = look_at(pitch=85), plane(Material(surface_texture(rng, 'wood')))
    view = render_view(World(table, scenery=pucks), pose, camera)  # labels hold only 254
    result = still(Frame(view.image, depth=view.depth, camera=camera), None)
    x, y = (
        camera.project(pose.to_camera(np.c_[places, np.full(len(places), 0.015)]))
        .round()
        .astype(int)
        .T
    )
    ids, counts = np.unique(result.labels[y, x], return_counts=True)
    alone = np.count_nonzero((counts == 1) & (ids > 0))
    assert alone > 0.95 * len(pucks) and len(result.objects) < 1.03 * len(pucks)
    assert all(each.box for each in result.objects)
