import json

import cv2
import numpy as np
import pytest

from fixseg_ros import Box, Frame, Object, Result, Status
from fixseg_ros.geometry.plane import SupportPlane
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
    found = Object(60000, contour, (5, 10, 20, 10), 200, np.float32(0.9), box)
    plane = SupportPlane(np.array([0, 2.0, 0]), np.zeros((3, 3)))
    with ResultsWriter(results_output(tmp_path)) as writer:
        writer.write(FRAME, Result(labels, (found,), Status.DEPTH, plane), 'a "b"\n.png')
    [record] = lines(tmp_path)
    assert record == {
        'version': 1,
        'frame': 0,
        'stamp': 1.5,
        'input': 'a "b"\n.png',
        'labels': 'labels/00000000.png',
        'status': 'depth',
        'plane': {'normal': [0, -1, 0], 'distance': 0.5},
        'objects': [
            {
                'id': 60000,
                'goodness': 0.9,
                'area': 200,
                'bbox': [5, 10, 20, 10],
                'box': {
                    'centre': [0.1, 0.2, 0.7],
                    'size': [0.3, 0.2, 0.1],
                    'orientation': [0, 0, 0, 1],
                },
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
