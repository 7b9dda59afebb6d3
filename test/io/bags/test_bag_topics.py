"""Which topics are read, from bags laid out as the common drivers publish."""

from dataclasses import replace

import numpy as np
import pytest
from recorder import (
    CAMERA,
    SIZE,
    Entry,
    at,
    colour,
    depth,
    info,
    jpeg,
    mono,
    packed,
    play,
    png_depth,
    raw,
    record,
)

from fixseg_ros import InputError

RIGHT = replace(CAMERA, baseline=0.05)
LENS = replace(CAMERA, distortion=(-0.2, 0, 0, 0, 0))
FLOATS = raw(np.ones(SIZE[::-1], np.float32), '32FC1')
RS, ZED = '/camera/camera', '/zed/zed_node'


def topics(prefix, frame, **messages):
    """Two underscores in a keyword stand for a slash."""
    return [
        Entry(f'{prefix}/{name.replace("__", "/")}', *message, frame=frame)
        for name, message in messages.items()
    ]


def usb_cam(prefix=''):
    yuyv = raw(np.zeros((48, 64, 2), np.uint8), 'yuv422_yuy2')
    return topics(
        prefix, 'default_cam', image_raw=yuyv, image_raw__compressed=jpeg(), camera_info=info(LENS)
    )


RS_COLOUR = topics(
    f'{RS}/color',
    'color',
    image_raw=colour(),
    image_raw__compressed=jpeg(),
    image_raw__compressedDepth=packed(b'', 'rgb8; compressedDepth png'),
    camera_info=info(),
)
RS_DEPTH = topics(
    f'{RS}/depth',
    'depth',
    image_rect_raw=depth(),
    image_rect_raw__compressed=packed(b'', '16UC1; jpeg compressed '),
    camera_info=info(),
)
RS_ALIGNED = topics(
    f'{RS}/aligned_depth_to_color',
    'color',
    image_raw=depth(),
    image_raw__compressedDepth=png_depth(),
    camera_info=info(),
)
RS_INFRA = [
    *topics(f'{RS}/infra1', 'infra1', image_rect_raw=mono(), camera_info=info()),
    *topics(f'{RS}/infra2', 'infra2', image_rect_raw=mono(), camera_info=info(RIGHT)),
]
OAK = [
    *topics('/oak/rgb', 'rgb', image_raw=colour(), image_rect=colour(), camera_info=info(LENS)),
    *topics('/oak/rgb/preview', 'rgb', image_raw=colour(0, (32, 32)), camera_info=info()),
    *topics('/oak/stereo', 'rgb', image_raw=depth(), camera_info=info()),
    *topics('/oak/left', 'left', image_raw=mono(), camera_info=info(LENS)),
    *topics('/oak/right', 'right', image_raw=mono(), camera_info=info(RIGHT)),
]


def zed(picture):
    """`picture` names a sensor's rectified or raw image."""
    entries = topics(ZED, 'left', depth__depth_registered=FLOATS, confidence__confidence_map=FLOATS)
    for sensor in ('rgb', 'left', 'right', 'stereo'):
        frame, camera = ('right', RIGHT) if sensor == 'right' else ('left', CAMERA)
        for rectified in (False, True):
            name = f'{ZED}/{picture(sensor, rectified)}'
            size = (128, 48) if sensor == 'stereo' else SIZE
            entries.append(Entry(name, *colour(0, size), frame=frame))
            entries += topics(name.rpartition('/')[0], frame, camera_info=info(camera))
    return entries


ZED_4 = zed(lambda s, rect: f'{s}/image_rect_color' if rect else f'{s}_raw/image_raw_color')
ZED_5 = zed(lambda s, rect: f'{s}/color/{"rect" if rect else "raw"}/image')


def ours(node):
    labels = raw(np.zeros(SIZE[::-1], np.uint16), 'mono16')
    pictures = dict.fromkeys(('overlay', 'debug__boundary', 'debug__geometry'), colour())
    return topics(node, 'default_cam', labels=labels, camera_info=info(), **pictures)


@pytest.fixture
def choose(tmp_path):
    def read(entries, *arguments, **request):
        bag = record(tmp_path / str(len(list(tmp_path.iterdir()))), entries)
        recording, frames, read.warnings = play(bag, *arguments, **request)
        read.frame = frames[-1]
        return list(recording.topics.values())

    return read


def test_realsense_gives_colour_with_the_aligned_depth(choose):
    assert choose(RS_COLOUR + RS_DEPTH + RS_ALIGNED + RS_INFRA) == [
        f'{RS}/color/image_raw',
        f'{RS}/aligned_depth_to_color/image_raw',
        f'{RS}/color/camera_info',
    ]
    assert not choose.warnings


def test_compressed_copies_do_alone_and_win_over_a_throttled_raw_one(choose):
    entries = [e for e in RS_COLOUR + RS_ALIGNED if not e.topic.endswith('image_raw')]
    expected = [
        f'{RS}/color/image_raw/compressed',
        f'{RS}/aligned_depth_to_color/image_raw/compressedDepth',
    ]
    assert choose(entries)[:2] == expected
    assert choose(entries, {'image': 'camera/camera/color/image_raw'})[:2] == expected
    assert (
        choose(RS_COLOUR + RS_ALIGNED + [e._replace(time=at(1)) for e in entries])[:2] == expected
    )


def test_unaligned_depth_is_named_as_the_cause(choose):
    entries = RS_COLOUR + RS_DEPTH + RS_INFRA
    assert choose(entries) == [f'{RS}/color/image_raw', f'{RS}/color/camera_info']
    assert "depth is in frame 'depth' but image in 'color'" in choose.warnings[0]
    for request in ({'source': 'depth'}, {'topics': {'depth': f'{RS}/depth/image_rect_raw'}}):
        with pytest.raises(InputError, match=r'not registered.*aligned_depth_to_color'):
            choose(entries, **request)
    assert choose(entries, check_depth_frame=False)[1] == f'{RS}/depth/image_rect_raw'
    with pytest.raises(InputError, match='depth is 96x48 but image is 64x48'):
        choose(RS_COLOUR + topics(RS, 'color', depth=depth(1000, (96, 48))), source='depth')


def test_an_infrared_pair_is_stereo(choose):
    assert choose(RS_INFRA)[:2] == [f'{RS}/infra1/image_rect_raw', f'{RS}/infra2/image_rect_raw']
    assert choose.frame.camera == RIGHT


def test_oak_gives_the_rectified_colour_without_distortion(choose):
    assert choose(OAK) == ['/oak/rgb/image_rect', '/oak/stereo/image_raw', '/oak/rgb/camera_info']
    assert choose.frame.camera == CAMERA
    choose(OAK, {'image': '/oak/rgb/image_raw'})
    assert choose.frame.camera == LENS


def test_a_stereo_cameras_colour_is_not_taken_for_a_pair_side_by_side(choose):
    entries = RS_INFRA + topics('/stereo_publisher/color', 'color', image=colour())
    assert choose(entries) == ['/stereo_publisher/color/image']


def test_a_raw_pair_is_not_taken_for_stereo(choose):
    pair = OAK[-4:]
    assert choose(pair) == ['/oak/left/image_raw', '/oak/left/camera_info']
    assert 'needs a rectified pair' in choose.warnings[0]
    assert choose(pair, {'right': '/oak/right/image_raw'})[1] == '/oak/right/image_raw'


@pytest.mark.parametrize(
    ('entries', 'name'), [(ZED_4, '{}/image_rect_color'), (ZED_5, '{}/color/rect/image')]
)
def test_zed_gives_the_rectified_left_with_depth_or_the_right(choose, entries, name):
    left, right = (f'{ZED}/{name.format(side)}' for side in ('left', 'right'))
    assert choose(entries)[:2] == [left, f'{ZED}/depth/depth_registered']
    assert choose(entries, source='stereo')[:2] == [left, right]
    assert choose.frame.camera == RIGHT
    assert choose(entries, source='motion') == [left, f'{left.rpartition("/")[0]}/camera_info']


def test_an_azure_kinect_gives_its_colour_and_not_the_one_warped_to_depth(choose):
    bgra = raw(np.zeros((48, 64, 4), np.uint8), 'bgra8')
    entries = [
        *topics('/k4a/rgb', 'rgb_link', image_raw=bgra, camera_info=info(LENS)),
        *topics('/k4a/depth_to_rgb', 'rgb_link', image_raw=FLOATS, camera_info=info(LENS)),
        *topics('/k4a/depth', 'depth_link', image_raw=FLOATS, camera_info=info()),
        *topics('/k4a/rgb_to_depth', 'depth_link', image_raw=bgra, camera_info=info()),
        *topics('/k4a/ir', 'depth_link', image_raw=depth(), camera_info=info()),
    ]
    expected = ['/k4a/rgb/image_raw', '/k4a/depth_to_rgb/image_raw', '/k4a/rgb/camera_info']
    assert (choose(entries), choose.warnings) == (expected, [])


def test_an_orbbec_gives_its_aligned_depth(choose):
    entries = [
        *topics('/camera/color', 'color', image_raw=colour(), camera_info=info()),
        *topics('/camera/depth', 'color', image_raw=depth(), image_unaligned=depth(900)),
        *topics('/camera/depth_to_color', 'color', image_raw=colour()),
        *topics('/camera/left_ir', 'left', image_raw=mono(), camera_info=info()),
        *topics('/camera/right_ir', 'right', image_raw=mono(), camera_info=info(RIGHT)),
    ]
    expected = ['/camera/color/image_raw', '/camera/depth/image_raw', '/camera/color/camera_info']
    assert (choose(entries), choose.warnings) == (expected, [])


@pytest.mark.parametrize('node', ['/fixseg', '/front/renamed'])
def test_our_own_outputs_are_passed_over(choose, node):
    assert choose(usb_cam() + ours(node)) == ['/image_raw', '/camera_info']
    assert choose(usb_cam()[:1] + ours(node)) == ['/image_raw']
    with pytest.raises(InputError, match='no topic looks like a camera'):
        choose(ours(node))


@pytest.mark.parametrize('names', [('/back', '/front'), ('/left_wrist', '/right_wrist')])
def test_two_cameras_are_listed_and_keep_their_own_topics(choose, names):
    one, other = names
    entries = usb_cam(one) + usb_cam(other)
    entries += topics(other, 'default_cam', depth=depth(), surface_sample=colour())
    with pytest.raises(InputError, match=f'--image-topic {one}/image_raw .*64x48.* or {other}/'):
        choose(entries)
    assert choose(entries, {'image': f'{one}/image_raw'}) == [
        f'{one}/image_raw',
        f'{one}/camera_info',
    ]
    assert choose(entries, {'image': f'{other}/image_raw'}) == [
        f'{other}/{name}' for name in ('image_raw', 'depth', 'camera_info', 'surface_sample')
    ]


def test_a_calibration_elsewhere_is_found_by_its_frame(choose):
    entries = RS_COLOUR[:1] + RS_DEPTH + RS_ALIGNED
    assert choose(entries)[2] == f'{RS}/aligned_depth_to_color/camera_info'


@pytest.mark.parametrize(
    ('entries', 'asked', 'cause'),
    [
        (usb_cam(), {'topics': {'image': '/typo'}}, 'no such messages.* takes /image_raw '),
        (OAK, {'topics': {'image': '/oak/stereo/image_raw'}}, 'holds depth'),
        (OAK, {'topics': {'depth': '/oak/stereo/image_raw'}, 'source': 'motion'}, 'no other'),
        (usb_cam(), {'source': 'depth'}, 'no depth topic goes with /image_raw'),
        (usb_cam(), {'source': 'stereo'}, 'no right topic'),
        (usb_cam() + topics('', '', a=depth(), b=depth()), {}, '--depth-topic /a .* or /b'),
        (topics('', '', video=packed(b'1234', 'webp')), {}, "'webp' is not a JPEG"),
        (
            usb_cam() + topics('', '', depth=packed(bytes(30), '16UC1; compressedDepth rvl')),
            {'source': 'depth'},
            'RVL',
        ),
        ([Entry('/chatter', 'std_msgs/msg/String', b'')], {}, 'no images, only /chatter'),
        ([], {}, 'no images'),
    ],
)
def test_what_cannot_be_chosen_is_explained(choose, entries, asked, cause):
    with pytest.raises(InputError, match=cause):
        choose(entries, **asked)
