import numpy as np
import pytest

from fixseg_ros import Camera, Frame, InputError
from fixseg_ros.io.images import encode_image
from fixseg_ros.io.scene import Scene, Shot
from fixseg_ros.io.scene_folder import find_scenes, read_scene, write_scene

CAMERA = Camera(64, 64, 31.5, 23.5, baseline=0.0625)


def scene(frames=3):
    def shot(index):
        image = np.full((48, 64, 3), 40 * index, np.uint8)
        depth = np.full((48, 64), 1 + index, np.float32)
        label = np.full((48, 64), index, np.uint8) if index else None
        return Shot(Frame(image, index / 30, depth, image + 7, CAMERA), label)

    return Scene('any', [shot(i) for i in range(frames)], np.full((5, 7, 3), 9, np.uint8))


def test_a_scene_reads_back(tmp_path):
    written = scene()
    write_scene(tmp_path / 'süd 1', written)
    read = read_scene(tmp_path / 'süd 1')
    assert read.name == 'süd 1'
    assert np.array_equal(read.surface, written.surface)
    for ours, theirs in zip(read.shots, written.shots, strict=True):
        assert (ours.frame.stamp, ours.frame.camera) == (theirs.frame.stamp, CAMERA)
        assert np.array_equal(ours.label, theirs.label)
        for name in ('image', 'depth', 'right'):
            assert np.array_equal(getattr(ours.frame, name), getattr(theirs.frame, name))
    assert [shot.frame.stamp for shot in read.shots[-2:]] == [1 / 30, 2 / 30]


def test_shots_are_read_only_when_indexed(tmp_path):
    write_scene(tmp_path, scene())
    (tmp_path / 'rgb/0001.jpg').write_text('damaged')
    shots = read_scene(tmp_path).shots
    assert shots[-1].label[0, 0] == 2
    with pytest.raises(InputError, match=r'0001\.jpg'):
        shots[1]


@pytest.mark.parametrize(('kind', 'dtype'), [('label', np.uint8), ('depth', np.uint16)])
def test_a_partner_of_another_size_is_refused(tmp_path, kind, dtype):
    write_scene(tmp_path, scene())
    (tmp_path / kind / '0001.png').write_bytes(encode_image('.png', np.ones((9, 9), dtype)))
    with pytest.raises(InputError, match=rf'0001.*{kind}'):
        read_scene(tmp_path).shots[1]


def test_depth_that_pairs_with_nothing_is_not_silently_dropped(tmp_path):
    write_scene(tmp_path, scene(1))
    (tmp_path / 'depth/0000.png').rename(tmp_path / 'depth/depth_0007.png')
    with pytest.raises(InputError, match=r'named like one in .*rgb'):
        read_scene(tmp_path)


def test_a_scene_is_replaced_only_when_told_and_leaves_no_old_frames(tmp_path):
    write_scene(tmp_path, scene(3))
    with pytest.raises(InputError, match='--overwrite'):
        write_scene(tmp_path, scene(2))
    write_scene(tmp_path, scene(2), overwrite=True)
    assert len(read_scene(tmp_path).shots) == 2


def test_scenes_are_found_at_any_depth_and_once_each(tmp_path):
    wanted = [tmp_path / name for name in ('a/s2', 'a/s10', 'b')]
    for folder in [*wanted, tmp_path / '.hidden']:
        (folder / 'rgb').mkdir(parents=True)
    (tmp_path / 'a/loop').symlink_to(tmp_path)
    assert find_scenes(tmp_path) == wanted
    assert find_scenes(wanted[2]) == [wanted[2]]


def test_the_current_folder_keeps_its_name(tmp_path, monkeypatch):
    write_scene(tmp_path / 'desk', scene())
    monkeypatch.chdir(tmp_path / 'desk')
    assert read_scene('.').name == 'desk'
