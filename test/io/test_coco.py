import json

import cv2
import numpy as np
import pytest
from pycocotools import mask as rle

from fixseg_ros import InputError
from fixseg_ros.cli import train
from fixseg_ros.io.coco import read_coco
from fixseg_ros.io.scene import UNJUDGED

SQUARE = [[10, 5, 40, 5, 40, 35, 10, 35]]
SMALL = [[20, 10, 30, 10, 30, 20, 20, 20]]
COLUMNS = {'size': [48, 64], 'counts': [48 * 50, 48 * 4, 48 * 10]}  # x from 50 to 53


def export(folder, *shapes, name='a.png', at='a.png', listing='labels.json', code='utf-8', **image):
    for path in (folder / at, folder / listing):
        path.parent.mkdir(parents=True, exist_ok=True)
    (folder / at).write_bytes(cv2.imencode('.png', np.zeros((48, 64, 3), np.uint8))[1].tobytes())
    annotations = [{'id': n, 'image_id': 7, **each} for n, each in enumerate(shapes)]
    images = [{'id': 7, 'file_name': name, 'width': 64, 'height': 48, **image}]
    (folder / listing).write_text(json.dumps({'images': images, 'annotations': annotations}), code)
    return folder / listing


def label(path):
    ((shot,),) = (scene.shots for scene in read_coco(path))
    return shot.label


def test_polygons_and_both_run_lengths_become_labels_with_the_smaller_in_front(tmp_path):
    corner = np.zeros((48, 64), np.uint8, order='F')
    corner[40:, :8] = 1
    packed = {'size': [48, 64], 'counts': rle.encode(corner)['counts'].decode()}
    shapes = [{'segmentation': each} for each in (SMALL, SQUARE, packed)]
    right = 3 * corner
    right[5:35, 10:40], right[10:20, 20:30], right[:, 50:54] = 2, 1, UNJUDGED
    with pytest.warns(UserWarning, match='1 of its 4 annotations are crowds'):
        found = label(export(tmp_path, *shapes, {'segmentation': COLUMNS, 'iscrowd': 1}))
    assert np.array_equal(found, right)


@pytest.mark.filterwarnings('error::UserWarning')
def test_a_brush_mask_from_cvat_is_an_object(tmp_path):
    brush = {'segmentation': COLUMNS, 'iscrowd': 1, 'attributes': {'occluded': False}}
    found = label(export(tmp_path, brush))
    assert (found[:, 50:54] == 1).all() and found.sum() == 48 * 4


def test_train_says_how_many_crowds_it_leaves_out(tmp_path, capsys):
    crowd = {'segmentation': COLUMNS, 'iscrowd': 1, 'attributes': {'colour': 'red'}}
    train._scenes(export(tmp_path, crowd, {'segmentation': SQUARE}))
    assert '1 of its 2 annotations are crowds' in capsys.readouterr().err


def test_the_boxes_that_label_studio_adds_are_passed_over_if_there_are_masks(tmp_path):
    def exported(*shapes):
        file = export(tmp_path, *shapes)
        signed = {**json.loads(file.read_text()), 'info': {'contributor': 'Label Studio'}}
        file.write_text(json.dumps(signed))
        return file

    box = {'segmentation': [], 'bbox': [10, 5, 30, 30]}
    assert label(exported(box, {'segmentation': SQUARE})).sum() == 30 * 30
    with pytest.raises(InputError, match='a box is not enough'):
        label(exported(box))


@pytest.mark.parametrize(
    'layout',
    [
        {'code': 'utf-8-sig'},
        {'code': 'utf-16'},
        {'name': 'é ü.png', 'at': 'images/é ü.png'},
        {'name': 'photos\\a.png', 'at': 'photos/a.png'},
        {'name': 'C:\\Users\\me\\a.png'},
        {'listing': 'annotations/instances_default.json', 'at': 'images/default/a.png'},
    ],
)
def test_a_file_as_tools_export_it_gives_the_same_labels(tmp_path, layout):
    assert label(export(tmp_path, {'segmentation': SQUARE}, **layout)).sum() == 30 * 30


def test_an_image_that_nobody_has_labelled_is_not_taken_for_an_empty_table(tmp_path):
    assert label(export(tmp_path)) is None


@pytest.mark.parametrize(
    ('shape', 'image', 'cause'),
    [
        ({'bbox': [1, 1, 5, 5], 'segmentation': []}, {}, 'annotation 0 has no mask'),
        ({'segmentation': SQUARE}, {'width': 48, 'height': 64}, 'labelled at 48x64'),
        ({'segmentation': SQUARE}, {'name': 'b.png'}, 'names b.png'),
        ({'segmentation': {**COLUMNS, 'size': [9, 9]}}, {}, 'of another size'),
        ({'segmentation': {**COLUMNS, 'counts': [0, 10**6]}}, {}, 'a.png'),
        ({'segmentation': [['x'] * 6]}, {}, 'a.png'),
    ],
)
def test_a_fault_is_named(tmp_path, shape, image, cause):
    with pytest.raises(InputError, match=cause):
        label(export(tmp_path, shape, **image))


@pytest.mark.parametrize('text', ['', '[]', '{"images": []}', '{"images": [], "annotations": []}'])
def test_other_json_is_refused_by_name(tmp_path, text):
    (tmp_path / 'other.json').write_text(text)
    with pytest.raises(InputError, match=r'other\.json'):
        read_coco(tmp_path / 'other.json')
