import cv2
import numpy as np
import pytest

from fixseg_ros import Camera, InputError
from fixseg_ros.io.config_files.calibration import format_calibration
from fixseg_ros.io.images import encode_image
from fixseg_ros.io.reader import open_recording


def grey(level):
    return np.full((48, 64, 3), level, np.uint8)


def save(path, level):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode_image(path.suffix.lower(), grey(level)))


def test_an_image_folder_plays_in_order_with_its_surface_and_camera(tmp_path):
    folder, camera = tmp_path / 'mes vidéos', Camera(60, 60, 32, 24, distortion=(0.1, 0, 0, 0, 0))
    for name, level in (('f10.JPG', 30), ('f9.png', 20), ('f1.jpg', 10), ('Surface.PNG', 99)):
        save(folder / name, level)
    (folder / 'camera.yaml').write_text(format_calibration(camera, 64, 48))
    recording = open_recording(folder)
    assert recording.length == 3
    assert recording.names == ['f1.jpg', 'f9.png', 'f10.JPG']
    assert (recording.surface == 99).all()
    assert [frame.image[0, 0, 0] for frame in recording] == [10, 20, 30]
    assert [frame.camera for frame in recording] == [camera] * 3
    assert next(iter(open_recording(folder, rectified=True))).camera.distortion == ()


def test_a_scene_folder_plays_whatever_its_labels(tmp_path):
    save(tmp_path / 'rgb/0.png', 10)
    save(tmp_path / 'right/0.png', 20)
    save(tmp_path / 'label/0.jpg', 30)
    assert [frame.source for frame in open_recording(tmp_path)] == ['stereo']


def test_one_image_is_a_still(tmp_path):
    save(tmp_path / 'a.png', 10)
    save(tmp_path / 'b.png', 20)
    recording = open_recording(tmp_path / 'b.png')
    assert recording.length == 1
    assert [frame.image[0, 0, 0] for frame in recording] == [20]


def test_a_video_plays_at_its_own_rate_and_can_play_again(tmp_path, monkeypatch):
    writer = cv2.VideoWriter(str(tmp_path / 'a.avi'), cv2.VideoWriter.fourcc(*'MJPG'), 10, (64, 48))
    for level in (50, 100, 150):
        writer.write(grey(level))
    writer.release()
    monkeypatch.chdir(tmp_path)
    recording = open_recording((tmp_path / 'a.avi').rename('12:30 été.AVI'))
    assert recording.length == 3
    assert [frame.stamp for frame in recording] == pytest.approx([0, 0.1, 0.2])
    assert [frame.image.mean() for frame in recording] == pytest.approx([50, 100, 150], abs=4)


def test_images_and_a_video_that_claims_no_real_rate_are_stamped_at_30_hz(tmp_path):
    video = tmp_path / 'a.avi'
    writer = cv2.VideoWriter(str(video), cv2.VideoWriter.fourcc(*'MJPG'), 1000, (64, 48))
    for level in (50, 100):
        writer.write(grey(level))
        save(tmp_path / f'{level}.png', level)
    writer.release()
    for path in (video, tmp_path):
        assert [frame.stamp for frame in open_recording(path)] == pytest.approx([0, 1 / 30])


@pytest.mark.parametrize(
    ('name', 'cause'),
    [
        ('missing', 'does not exist'),
        ('.', 'holds no frames'),
        ('notes.txt', 'not a kind of file'),
        ('broken.mp4', 'cannot play'),
    ],
)
def test_what_is_no_recording_is_refused(tmp_path, name, cause):
    for stray in ('notes.txt', 'broken.mp4'):
        (tmp_path / stray).write_text('text\n' * 500)
    with pytest.raises(InputError, match=cause):
        open_recording(tmp_path / name)
