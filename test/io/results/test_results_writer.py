import json
import zipfile
from dataclasses import replace

import cv2
import numpy as np
import pytest

from fixseg_ros import (
    Box,
    Frame,
    InputError,
    KnownObject,
    KnownSurface,
    Object,
    PoseFault,
    Result,
    Status,
    Surface,
)
from fixseg_ros.drawing.overlay import colour_of
from fixseg_ros.geometry.plane import SupportPlane
from fixseg_ros.geometry.pose import rigid
from fixseg_ros.io.reader import open_recording
from fixseg_ros.io.results import writer as results
from fixseg_ros.io.results.writer import ResultsWriter, results_output

FRAME = Frame(np.zeros((48, 64, 3), np.uint8), stamp=1.5)
EMPTY = Result(np.zeros((48, 64), np.uint16), (), Status.WARMING_UP)


def lines(folder):
    return [json.loads(line) for line in (folder / 'objects.jsonl').read_text().splitlines()]


def test_a_result_is_written_in_full(tmp_path):
    labels = EMPTY.labels.copy()
    labels[10:20, 5:25] = 60000
    contour = np.array([[5, 10], [24, 10], [24, 19], [5, 19]], np.int32)
    box = Box((0.1, 0.2, np.float32(0.7)), (0.3, 0.2, 0.1), (0, 0, 0, 1))
    found = Object(60000, contour, (5, 10, 20, 10), 200, np.float32(0.9), box, 3, True)
    plane = SupportPlane(np.array([0, 2.0, 0]), np.zeros((3, 3)))
    with ResultsWriter(results_output(tmp_path)) as writer:
        room = {'surfaces': (Surface(3, plane),), 'pose': np.eye(4)}
        result = Result(
            labels, (found,), Status.DEPTH, plane, pose_fault=PoseFault.NOT_FIXED, **room
        )
        writer.write(FRAME, result, 'a "b"\n.png')
    [record] = lines(tmp_path)
    assert record == {
        'version': 1,
        'frame': 0,
        'stamp': 1.5,
        'input': 'a "b"\n.png',
        'labels': 'labels/00000000.png',
        'status': 'depth',
        'plane': {'normal': [0, -1, 0], 'distance': 0.5},
        'surfaces': [{'id': 3, 'normal': [0, -1, 0], 'distance': 0.5, 'outline': [[0, 0, 0]] * 3}],
        'pose': {'position': [0, 0, 0], 'orientation': [0, 0, 0, 1]},
        'pose_fault': 'not fixed',
        'objects': [
            {
                'id': 60000,
                'name': '',
                'goodness': 0.9,
                'area': 200,
                'bbox': [5, 10, 20, 10],
                'box': {
                    'centre': [0.1, 0.2, 0.7],
                    'size': [0.3, 0.2, 0.1],
                    'orientation': [0, 0, 0, 1],
                },
                'surface': 3,
                'truncated': True,
                'contour': contour.tolist(),
            }
        ],
    }
    saved = cv2.imread(str(tmp_path / record['labels']), cv2.IMREAD_UNCHANGED)
    assert saved.dtype == np.uint16
    assert np.array_equal(saved, labels)


def test_frames_are_on_disk_as_they_come_and_sort_in_order(tmp_path):
    with ResultsWriter(results_output(tmp_path)) as writer:
        for _ in range(12):
            writer.write(FRAME, EMPTY)
        names = sorted(f'labels/{path.name}' for path in (tmp_path / 'labels').iterdir())
        assert names == [record['labels'] for record in lines(tmp_path)]
        assert len(names) == 12


def test_an_interruption_leaves_whole_frames_that_can_be_overwritten(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), ResultsWriter(results_output(tmp_path)) as writer:
        writer.write(FRAME, EMPTY)
        monkeypatch.setattr(results, 'draw_overlay', interrupt)
        writer.write(FRAME, EMPTY)
    assert len(lines(tmp_path)) == 1
    assert sorted(path.name for path in tmp_path.glob('*/*')) == ['00000000.jpg', '00000000.png']
    results_output(tmp_path, overwrite=True)


def test_the_map_is_written_even_after_an_interruption_and_seen_from_above(tmp_path):
    known = tuple(
        KnownObject(id, Box((x, y, 0.05), (0.2, 0.1, 0.1), (0, 0, 0, 1)), 0.9, False, 0.5)
        for id, x, y in ((1, 0, 0), (2, 2, 1))
    )
    floor = KnownSurface(1, np.array([[-1, -1, 0], [3, -1, 0], [3, 2, 0.0]]), True)
    result = replace(EMPTY, known=known, known_surfaces=(floor,))
    with (
        pytest.raises(KeyboardInterrupt),
        ResultsWriter(results_output(tmp_path), 'odom') as writer,
    ):
        for stamp, x in ((9, 7.0), (1, 0.0), (2, 0.001), (3, 1.0)):  # a second visit, and a wait
            writer.write(replace(FRAME, stamp=stamp, pose=rigid(np.eye(3), (x, -1, 1))), result)
        writer.write(FRAME, EMPTY)
        raise KeyboardInterrupt
    saved = json.loads((tmp_path / 'map.json').read_text())
    assert (saved['version'], saved['frame_id'], saved['stamp']) == (1, 'odom', 3)
    assert saved['path'] == [[7, -1, 1], [0, -1, 1], [1, -1, 1]]
    assert saved['surfaces'] == [{'id': 1, 'visible': True, 'outline': floor.outline.tolist()}]
    box = {'centre': [2, 1, 0.05], 'size': [0.2, 0.1, 0.1], 'orientation': [0, 0, 0, 1]}
    last = {
        'id': 2,
        'name': '',
        'goodness': 0.9,
        'visible': False,
        'last_seen': 0.5,
        'box': box,
        'covariance': [[0] * 3] * 3,
        'surface': None,
    }
    assert saved['objects'][1] == last
    picture = cv2.imread(str(tmp_path / 'map.png'))
    first, second = (np.argwhere((picture == colour_of(id)).all(axis=2)) for id in (1, 2))
    down, right = second.mean(axis=0) - first.mean(axis=0)
    assert right > 0 and right / -down == pytest.approx(2, rel=0.02)
    assert np.ptp(first[:, 1]) == pytest.approx(right / 10, abs=5)


def test_a_users_images_are_in_the_way_only_of_coco(tmp_path):
    with ResultsWriter(results_output(tmp_path), coco=True) as writer:
        writer.write(FRAME, EMPTY)
    (tmp_path / 'images/00000007.jpg').write_text('mine')
    with pytest.raises(InputError, match='in the way'):
        results_output(tmp_path, overwrite=True, coco=True)
    with ResultsWriter(results_output(tmp_path, overwrite=True)) as writer:
        writer.write(FRAME, EMPTY)
    assert [file.name for file in tmp_path.glob('images/*')] == ['00000007.jpg']
    assert not (tmp_path / 'coco.json').exists()


@pytest.mark.parametrize('coco', [False, True])
@pytest.mark.parametrize('name', ['fixed.json', 'task/annotations/instances.json', 'task.zip'])
def test_pictures_that_a_corrected_file_names_are_not_replaced(tmp_path, name, coco):
    with ResultsWriter(results_output(tmp_path), coco=True) as writer:
        writer.write(FRAME, EMPTY)
    (tmp_path / 'notes.json').write_text('{"photo": "12345678.jpg"}')
    results_output(tmp_path, overwrite=True, coco=coco)
    file = tmp_path / name
    file.parent.mkdir(parents=True, exist_ok=True)
    if file.suffix == '.zip':
        with zipfile.ZipFile(file, 'w', zipfile.ZIP_DEFLATED) as archive:
            archive.write(tmp_path / 'coco.json', 'annotations/instances_default.json')
    else:
        file.write_bytes((tmp_path / 'coco.json').read_bytes())
    with pytest.raises(InputError, match=f'{name} labels the pictures'):
        results_output(tmp_path, overwrite=True, coco=coco)


def test_without_poses_there_is_no_map(tmp_path):
    with ResultsWriter(results_output(tmp_path)) as writer:
        writer.write(FRAME, EMPTY)
    assert not list(tmp_path.glob('map.*'))


def test_coco_masks_read_back_exactly_from_one_polygon_each(tmp_path):
    pytest.importorskip('pycocotools')
    from fixseg_ros.io.coco import read_coco

    labels = EMPTY.labels.copy()
    labels[:9, :7], labels[30:, 50:] = 1, 2
    labels[3:5, 2:4] = 0
    labels[10:30, 10:50] = np.random.default_rng(0).choice([0, 3, 4], (20, 40), p=[0.2, 0.3, 0.5])
    labels[40, 5] = 5
    masks = [(id, (labels == id).astype(np.uint8)) for id in range(1, 6)]
    found = tuple(Object(i, np.zeros((1, 2)), cv2.boundingRect(m), m.sum(), 1) for i, m in masks)
    with ResultsWriter(results_output(tmp_path), coco=True) as writer:
        writer.write(FRAME, EMPTY)
        writer.write(FRAME, Result(labels, found, Status.DEPTH))
    empty, full = (scene.shots[0] for scene in read_coco(tmp_path / 'coco.json'))
    assert empty.label is None and np.array_equal(full.label, labels)
    for each in json.loads((tmp_path / 'coco.json').read_text())['annotations']:
        [polygon] = each['segmentation']
        assert len(polygon) >= 6


def test_the_video_keeps_the_time_between_frames_through_a_change_of_size(tmp_path):
    pytest.importorskip('av')
    with ResultsWriter(results_output(tmp_path), video=True) as writer:
        for stamp, level, width in ((5, 50, 65), (5.1, 100, 65), (5.4, 150, 96), (0, 200, 96)):
            image = np.full((48, width, 3), level, np.uint8)
            writer.write(Frame(image, stamp), replace(EMPTY, labels=image[..., 0].astype('u2') * 0))
    warnings = []
    frames = list(open_recording(tmp_path / 'overlay.mp4', warn=warnings.append))
    assert [frame.stamp for frame in frames] == pytest.approx([0, 0.1, 0.4, 0.433])
    assert [frame.image.mean() for frame in frames] == pytest.approx([50, 100, 150, 200], abs=4)
    assert not warnings and not list(tmp_path.glob('.*.part'))
