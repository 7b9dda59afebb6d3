import numpy as np
import pytest
from PIL import Image

from fixseg_ros import Camera, InputError
from fixseg_ros.io.config_files.calibration import format_calibration
from fixseg_ros.io.images import encode_image
from fixseg_ros.io.reader import open_recording
from fixseg_ros.io.recording import Sensors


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


def test_images_are_stamped_at_30_hz(tmp_path):
    for level in (50, 100):
        save(tmp_path / f'{level}.png', level)
    assert [frame.stamp for frame in open_recording(tmp_path)] == pytest.approx([0, 1 / 30])


@pytest.mark.parametrize('suffix', ['png', 'webp', 'tiff'])
def test_an_animation_gives_all_its_frames(tmp_path, suffix):
    first, *rest = (Image.fromarray(grey(level)) for level in (50, 100, 150))
    timing = {} if suffix == 'tiff' else {'duration': [100, 300, 100], 'lossless': True}
    first.save(tmp_path / f'a.{suffix}', save_all=True, append_images=rest, **timing)
    frames = list(open_recording(tmp_path / f'a.{suffix}'))
    assert [frame.image.mean() for frame in frames] == [50, 100, 150]
    assert frames[2].stamp == pytest.approx(0.4 if timing else 2 / 30)
    with pytest.raises(InputError, match='several frames'):
        list(open_recording(tmp_path))


def test_a_dark_frame_of_a_12_bit_camera_stays_dark(tmp_path):
    for name, level in (('0', 200), ('1', 20), ('surface', 30)):
        pixels = np.full((48, 64), level << 4, np.uint16)
        (tmp_path / f'{name}.png').write_bytes(encode_image('.png', pixels))
    recording = open_recording(tmp_path)
    assert [frame.image.max() for frame in recording] == [200, 20]
    assert recording.surface.max() == 30


@pytest.mark.parametrize(
    ('colours', 'depths'),
    [
        (['color_01', 'color_02'], ['depth-1', 'depth-2']),
        (['1305031102.175', '1305031102.211'], ['1305031102.16', '1305031102.226']),
    ],
)
def test_depth_and_a_calibration_may_be_given_beside_the_images(tmp_path, colours, depths):
    camera, file = Camera(60, 60, 32, 24), tmp_path / 'lens.yml'
    file.write_text(format_calibration(camera, 64, 48))
    (tmp_path / 'd').mkdir()
    for colour, depth, value in zip(colours, depths, (5000, 6000), strict=True):
        save(tmp_path / f'c/{colour}.png', 9)
        half = np.full((24, 32), value, np.uint16)
        (tmp_path / f'd/{depth}.png').write_bytes(encode_image('.png', half))
    sensors = Sensors(file, tmp_path / 'd', depth_scale=0.0002)
    frames = list(open_recording(tmp_path / 'c', sensors=sensors))
    assert [frame.depth[47, 63] for frame in frames] == pytest.approx([1, 1.2])
    assert frames[0].camera == camera
    one = Sensors(depth=tmp_path / f'd/{depths[1]}.png')
    [still] = open_recording(tmp_path / f'c/{colours[1]}.png', sensors=one)
    assert still.depth == pytest.approx(6)
    with pytest.raises(InputError, match='no folder'):
        open_recording(tmp_path / 'c', sensors=one)


@pytest.mark.parametrize(
    ('name', 'cause'),
    [
        ('missing', 'does not exist'),
        ('.', 'holds no frames'),
        ('notes.txt', 'not a kind of file'),
    ],
)
def test_what_is_no_recording_is_refused(tmp_path, name, cause):
    (tmp_path / 'notes.txt').write_text('text\n' * 500)
    with pytest.raises(InputError, match=cause):
        open_recording(tmp_path / name)


def save_depth(path, millimetres, shape=(48, 64)):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(encode_image('.png', np.full(shape, millimetres, np.uint16)))


@pytest.mark.parametrize(
    ('colour', 'depth'), [('frame{}.jpg', 'depth{}.png'), ('f-{}.color.png', 'f-{}.Depth.png')]
)
def test_depth_among_the_frames_is_their_depth(tmp_path, colour, depth):
    for index in (1, 2):
        save(tmp_path / colour.format(index), 10 * index)
        save_depth(tmp_path / depth.format(index), 500 * index)
    for sensors in (None, Sensors(depth=tmp_path)):
        frames = open_recording(tmp_path, sensors=sensors)
        assert [(f.image.max(), f.depth.max()) for f in frames] == [(10, 0.5), (20, 1)]


@pytest.mark.parametrize('name', ['d1.png', 'depth7.png'])
def test_what_may_be_depth_is_never_taken_for_a_frame(tmp_path, name):
    save(tmp_path / 'c1.png', 10)
    save_depth(tmp_path / name, 500)
    with pytest.raises(InputError, match=name):
        open_recording(tmp_path)


def test_depth_is_resized_if_its_proportions_are_within_a_hundredth(tmp_path):
    (tmp_path / 'rgb').mkdir()
    save_depth(tmp_path / 'depth/0.png', 500, (968, 1296))
    Image.new('RGB', (640, 480)).save(tmp_path / 'rgb/0.png')
    assert [frame.depth.shape for frame in open_recording(tmp_path)] == [(480, 640)]
    save_depth(tmp_path / 'depth/0.png', 500, (960, 1296))
    with pytest.raises(InputError, match='not registered'):
        list(open_recording(tmp_path))
