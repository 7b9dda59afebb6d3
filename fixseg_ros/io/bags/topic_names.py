"""What camera drivers say through the names of their topics.

The words are those of realsense2_camera, depthai_ros_driver, zed_wrapper, orbbec_camera,
azure_kinect_ros_driver, usb_cam and image_proc.
"""

from __future__ import annotations

from itertools import takewhile

from fixseg_ros.io.bags.topic import Topic

# These tell apart copies of one view. The ZED's `rgb` is its `left`.
_COPIES = {'image', 'raw', 'rect', 'color', 'colour', 'mono', 'gray', 'rgb', 'left', 'converted'}
_MADE_FROM_A_VIEW = {'confidence', 'disparity', 'mask', 'preview', 'passthrough', 'debug', 'index'}
_INFRARED = {'ir', 'infra', 'infra1', 'infra2', 'infrared'}
_LEFT, _RIGHT = {'left', 'infra1'}, {'right', 'infra2'}
_OUR_IMAGES = ('/labels', '/overlay', '/debug/boundary', '/debug/geometry')
_OUR_NODE = 'fixseg'


def view(topic: Topic) -> tuple[str, ...]:
    """What all copies of one camera's picture share: raw or rectified, compressed or not."""
    return topic.sample.frame_id, *(word for word in topic.words if word not in _COPIES)


def is_rectified(topic: Topic) -> bool:
    """Whether it is named as a rectified image."""
    return bool({'rect', 'rectified'} & set(topic.words))


def is_aligned(topic: Topic) -> bool:
    """Whether it is named as depth in another camera's pixels."""
    return bool({'aligned', 'registered', 'to'} & set(topic.words))


def is_unaligned(topic: Topic) -> bool:
    """Whether it is named as depth in its own pixels, whatever its frame_id says."""
    return 'unaligned' in topic.words


def is_surface(topic: Topic) -> bool:
    """Whether it is named as the node's surface sample."""
    return topic.base.endswith(('/surface_sample', '/surface'))


def is_derived_picture(topic: Topic) -> bool:
    """Whether it is a drawing, tinted or warped by depth, or a pair side by side."""
    words, parts = set(topic.words), topic.base.split('/')
    side_by_side = 'stereo' in words and topic.size[0] > 2 * topic.size[1]
    by_depth = 'depth' in parts or {'depth', 'to'} <= words  # rgb_to_depth, depth_to_color
    return bool(words & _MADE_FROM_A_VIEW) or by_depth or side_by_side


def is_not_distance(topic: Topic) -> bool:
    """Whether it has depth's encoding but holds something else."""
    words = set(topic.words)
    return bool(words & _MADE_FROM_A_VIEW or (words & _INFRARED and 'depth' not in words))


def mirrors(left: Topic, right: Topic) -> bool:
    """Whether they are named as the left and right of a pair. The left may have no such word."""
    rest = [[w for w in topic.words if w not in _LEFT | _RIGHT] for topic in (left, right)]
    return rest[0] == rest[1] and bool(_RIGHT & set(right.words) - set(left.words))


def closeness(one: Topic, other: Topic) -> int:
    """How many namespaces their names start with in common."""
    pairs = zip(one.namespace.split('/'), other.namespace.split('/'), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def our_outputs(topics: list[Topic]) -> list[Topic]:
    """What a fixseg node published, under any name."""
    images = {t: t.base.removesuffix(e) for t in topics for e in _OUR_IMAGES if t.base.endswith(e)}
    cameras = {t.namespace for t in topics if t not in images and 'image' in t.words}
    nodes = {t.namespace for t in topics if t.namespace.endswith(f'/{_OUR_NODE}')}
    infos = {f'{node}/camera_info' for node in (nodes | set(images.values())) - cameras}
    return [topic for topic in topics if topic in images or topic.name in infos]
