"""Which of a bag's topics to read."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cache

import numpy as np

from fixseg_ros.errors import InputError
from fixseg_ros.io.ambiguity import AmbiguousInput
from fixseg_ros.io.bags import realsense
from fixseg_ros.io.bags import topic_names as names
from fixseg_ros.io.bags.depth_fit import DepthFit
from fixseg_ros.io.bags.options import BagOptions
from fixseg_ros.io.bags.topic import CALIBRATION, COLOUR, DEPTH, GREY, Topic
from fixseg_ros.io.bags.video_packets import VIDEO
from fixseg_ros.io.messages.message import IMAGE
from fixseg_ros.io.recording import Warn
from fixseg_ros.io.streams.message_set import CALIBRATIONS

_KINDS = {'depth': (DEPTH,), **dict.fromkeys(CALIBRATIONS, (CALIBRATION,))}
_PICTURES = (COLOUR, GREY)
_FULL_RATE = 0.8  # of the most messages that a copy has; one with fewer was throttled, or dropped
_SAME = 1e-3  # between entries of a calibration that rectifying would leave as it is


class _Unusable(InputError):
    """A source is in the bag, but cannot be used. Another one may do."""


def select_topics(
    topics: Sequence[Topic], options: BagOptions, rectified: bool, fit: DepthFit, warn: Warn
) -> dict[str, Topic]:
    """A topic for 'image', and for each other role that has one."""
    selector = _Selector(topics, options, rectified, fit)
    image = selector.named('image') or selector.image()
    chosen = {'image': image, **selector.partner(image, warn)}
    depth = chosen.get('depth')
    depth = None if depth is None or fit.is_registered(depth, image) else depth
    for role, picture in zip(CALIBRATIONS, (image, chosen.get('right'), depth), strict=True):
        if picture and (info := selector.calibration(picture, role)):
            chosen[role] = info
    if options.surface and (surface := selector.named('surface') or selector.surface(image)):
        chosen['surface'] = surface
    return chosen


class _Selector:
    def __init__(
        self, topics: Sequence[Topic], options: BagOptions, rectified: bool, fit: DepthFit
    ) -> None:
        self._all, self._options, self._rectified, self._fit = topics, options, rectified, fit
        ours = names.our_outputs(list(topics))
        self._topics = [topic for topic in topics if topic not in ours]
        pictures = [t for t in self._topics if t.kind in _PICTURES and not names.is_surface(t)]
        self._pictures = _prefer(pictures, lambda t: not names.is_derived_picture(t))

    def named(self, role: str) -> Topic | None:
        """The topic that the user named. The leading slash and the transport may be left out."""
        if role not in self._options.topics:
            return None
        name = self._options.topics[role].strip('/')
        matches = [t for t in self._all if name in (t.name.strip('/'), t.base.strip('/'))]
        matches = _prefer(matches, lambda t: t.name.strip('/') == name, lambda t: not t.fault)
        if matches and matches[0].fault:
            raise InputError(f'cannot read {matches[0]}')
        fitting = [topic for topic in self._all if topic.kind in _KINDS.get(role, _PICTURES)]
        if not matches or matches[0] not in fitting:
            problem = f'holds {matches[0].kind}' if matches else 'has no such messages in the bag'
            raise InputError(f'--{role}-topic /{name} {problem}; it takes {_list(fitting)}')
        return matches[0]

    def image(self) -> Topic:
        """The one camera: a colour one before infrared or grey, and the left of a pair."""
        if not self._pictures:
            raise InputError(f'no topic looks like a camera; there is {_list(self._all)}')
        pictures = _prefer(
            self._pictures,
            lambda t: not t.fault,
            lambda t: t.kind == COLOUR,
            lambda t: t.sample.type != VIDEO,  # which is often a copy for streaming, under any name
        )
        rights = {names.view(right) for left in pictures for right in self._rights(left)}
        image = _only(_prefer(pictures, lambda t: names.view(t) not in rights), 'image')
        if image.fault:
            raise InputError(f'cannot read {image}')
        return image

    def partner(self, image: Topic, warn: Warn) -> dict[str, Topic]:
        """Depth or the right image, or for motion neither."""
        finders = {'depth': ('depth', self._depth), 'stereo': ('right', self._right)}
        implied = [name for name, (role, _) in finders.items() if role in self._options.topics]
        source = self._options.source or next(iter(implied), None)
        if set(implied) - {source}:
            raise InputError(
                '--depth-topic is for --source depth and --right-topic for --source stereo; '
                'give one of them, and no other source'
            )
        for role, find in (finders[name] for name in finders if source in (name, None)):
            try:
                found = find(image)
            except _Unusable as error:
                if source:
                    raise
                warn(f'{error}. Going on without it')
                continue
            if found:
                return {role: found}
            if source:
                others = [t for t in self._topics if t.kind in _KINDS.get(role, _PICTURES)]
                raise InputError(
                    f'no {role} topic goes with {image.name}; choose another --source, or with '
                    f'--{role}-topic {_list(t for t in others if t is not image)}'
                )
        return {}

    def calibration(self, picture: Topic, role: str) -> Topic | None:
        """The camera_info in its namespace, as image_transport has it, or else one of its frame."""
        if sibling := self.named(role) or self._sibling_info(picture):
            return sibling
        infos = [topic for topic in self._topics if topic.kind == CALIBRATION and not topic.fault]
        frames = ('', picture.sample.frame_id)
        taken = [
            self._sibling_info(t) for t in self._pictures if names.view(t) != names.view(picture)
        ]
        infos = [t for t in infos if t.sample.frame_id in frames and t not in taken]
        if picture.kind == DEPTH:  # one of another size is the colour camera's
            infos = [topic for topic in infos if topic.size == picture.size]
        infos = _prefer(self._near(infos, picture), lambda t: t.size == picture.size)
        if len({_intrinsics(info) for info in infos}) > 1:
            raise _several(infos, role)
        return infos[0] if infos else None

    def surface(self, image: Topic) -> Topic | None:
        """The surface samples that are this camera's."""
        samples = [t for t in self._topics if t.kind in _PICTURES and names.is_surface(t)]
        samples = self._near(samples, image)
        closest = max((names.closeness(topic, image) for topic in samples), default=0)
        samples = [topic for topic in samples if names.closeness(topic, image) == closest]
        return _only(samples, 'surface') if samples else None

    def _depth(self, image: Topic) -> Topic | None:
        @cache
        def problem(depth: Topic) -> InputError | None:
            if self._fit.is_registered(depth, image):
                return None
            infos = (
                self.calibration(depth, CALIBRATIONS[2]),
                self.calibration(image, CALIBRATIONS[0]),
            )
            return self._fit.problem(depth, image, *infos)

        named = self.named('depth')
        depths = [t for t in self._topics if t.kind == DEPTH and not names.is_not_distance(t)]
        near = self._near(depths, image)
        depths = _prefer(
            [named] if named else [t for t in depths if t in near or self._fit.is_beside(t, image)],
            lambda t: not t.fault,
            lambda t: not names.is_unaligned(t),
            lambda t: self._fit.is_registered(t, image),
            lambda t: not problem(t),
            lambda t: t.sample.frame_id == image.sample.frame_id != '',
            lambda t: not self._fit.is_elsewhere(t, image),
            names.is_aligned,
        )
        if not depths:
            return None
        depth = depths[0]
        if depth.fault:
            raise _Unusable(f'cannot read {depth}')
        if cause := problem(depth):
            kind = AmbiguousInput if isinstance(cause, AmbiguousInput) else _Unusable
            raise kind(f'{depth.name} does not fit {image.name}: {cause}')
        if not named and self._fit.is_elsewhere(depth, image):
            raise _Unusable(
                f'{depth.name} is from a camera elsewhere on the robot than {image.name}; '
                'name it with --depth-topic if it sees the same things'
            )
        return _only(depths, 'depth')

    def _right(self, left: Topic) -> Topic | None:
        if named := self.named('right'):
            return named
        rights = self._rights(left)
        if not rights:
            return None
        right = _only(rights, 'right')
        infos = [self._sibling_info(topic) for topic in (left, right)]
        if self._rectified or names.is_rectified(left) or all(map(_needs_no_rectifying, infos)):
            return right
        raise _Unusable(
            f'stereo needs a rectified pair, and {right.name} is raw; record the rectified '
            'images, or name it with --right-topic if it is one'
        )

    def _rights(self, left: Topic) -> list[Topic]:
        """Its right images. A left and a right wrist camera have the names, but no baseline."""
        rights = []
        for right in self._pictures:
            if names.mirrors(left, right) and right.size == left.size and not right.fault:
                infos = [info for info in map(self._sibling_info, (left, right)) if info]
                if any(info.sample.body.p[3] for info in infos) or (
                    len(infos) < 2 and names.is_rectified(left)
                ):
                    rights.append(right)
        return rights

    def _sibling_info(self, picture: Topic) -> Topic | None:
        places = picture.namespace, picture.base, *realsense.info_namespaces(picture.name)
        wanted = [f'{place}/camera_info' for place in places]
        sibling = (t for t in self._topics if t.name in wanted and t.kind == CALIBRATION)
        return next((topic for topic in sibling if not topic.fault), None)

    def _near(self, topics: list[Topic], image: Topic) -> list[Topic]:
        """Those that are not another camera's, by a frame that it alone has or else by name."""
        others = [t for t in self._pictures if names.view(t) != names.view(image)]
        own_frame = {image.sample.frame_id} - {'', *(other.sample.frame_id for other in others)}
        return [
            topic
            for topic in topics
            if topic.sample.frame_id in own_frame
            or all(names.closeness(topic, o) <= names.closeness(topic, image) for o in others)
        ]


def _prefer(topics: list[Topic], *tests: Callable[[Topic], bool]) -> list[Topic]:
    """Keep those that pass each test in turn, unless none does."""
    for test in tests:
        topics = [topic for topic in topics if test(topic)] or topics
    return topics


def _only(topics: list[Topic], role: str) -> Topic:
    """The best copy, if all are copies of one view."""
    if len({names.view(topic) for topic in topics}) > 1:
        raise _several(topics, role)
    most = max(topic.count for topic in topics)
    return _prefer(
        topics,
        lambda t: not t.fault,
        lambda t: t.count >= _FULL_RATE * most,
        names.is_rectified,  # depth and stereo are in its pixels
        lambda t: 'left' in t.words,  # by which its right image is found
        lambda t: t.sample.type == IMAGE,
    )[0]


def _several(topics: list[Topic], role: str) -> InputError:
    return InputError(f'several topics could be the {role}; give --{role}-topic {_list(topics)}')


def _list(topics: Iterable[Topic]) -> str:
    return ' or '.join(map(str, topics)) or 'nothing in this bag'


def _intrinsics(info: Topic) -> tuple[float, ...]:
    return (*info.sample.body.k, *info.sample.body.d)


def _needs_no_rectifying(info: Topic | None) -> bool:
    if info is None:
        return False
    body = info.sample.body
    changes = (body.d, body.r - np.eye(3).ravel(), body.k - body.p.reshape(3, 4)[:, :3].ravel())
    return bool((np.abs(np.concatenate(changes)) < _SAME).all())
