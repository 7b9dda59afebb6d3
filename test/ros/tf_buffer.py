"""tf2's buffer, or where that is not installed, a stand-in for what the node uses of it."""

from messages import header

from fixseg_ros.io.messages.header import nanoseconds
from fixseg_ros.io.messages.transform import numbers_of
from fixseg_ros.io.trajectory import MissingPose, to_numbers
from fixseg_ros.io.transforms import HISTORY, TransformTree
from fixseg_ros.ros import transforms


class StandIn:
    def __init__(self):
        self.clear()

    def clear(self):
        self._tree = TransformTree()

    def set_transform(self, message, _):
        frames, stamp = (message.header.frame_id, message.child_frame_id), nanoseconds(message)
        if stamp / 1e9 >= (self._tree.newest(*frames) or 0) - HISTORY:
            self._tree.add(*frames, numbers_of(message.transform), stamp / 1e9)

    def set_transform_static(self, message, _):
        frames = message.header.frame_id, message.child_frame_id
        self._tree.add(*frames, numbers_of(message.transform))

    def lookup_transform_core(self, target, source, time):
        try:
            pose = self._tree.lookup(target, source, time.nanoseconds / 1e9)
        except MissingPose as error:
            raise LookupError(error) from None
        return link(target, source, to_numbers(pose))


Buffer = transforms.Buffer or StandIn


def link(parent, child, pose, seconds=0.0):
    return transforms.to_transform(header(seconds, parent), child, [float(each) for each in pose])
