"""A worker whose segmenter is a recorder of what it is given."""

from dataclasses import replace
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
from messages import blank, header
from tf_buffer import Buffer, link

from fixseg_ros import Config, Result, Segmenter, Status
from fixseg_ros.io.streams.message_set import MessageSet
from fixseg_ros.ros import images, lateness
from fixseg_ros.ros.camera_pose import CameraPose
from fixseg_ros.ros.health import Health
from fixseg_ros.ros.images import wrap
from fixseg_ros.ros.input_buffer import InputBuffer, Setup
from fixseg_ros.ros.map_keeper import MapKeeper
from fixseg_ros.ros.settings import NodeSettings
from fixseg_ros.ros.tf_tree import TfTree
from fixseg_ros.ros.worker import Worker

NOTHING = Result(np.zeros((32, 32)), (), Status.MOTION)
DOWN = (1, 0, 0, 0)  # the quaternion of a camera that looks straight down


class Bench:
    """With `monkeypatch`, messages arrive and wait on the clock `now`."""

    def __init__(self, monkeypatch=None, **settings):
        self.now = 1000.0
        for module in (images, lateness) if monkeypatch else ():
            clock = SimpleNamespace(monotonic_ns=lambda: round(self.now * 1e9))
            monkeypatch.setattr(module, 'time', clock)
        self.segmenter, self.logger, self.publish = Mock(Segmenter), Mock(), Mock()
        self.answer()
        self.buffer = InputBuffer(Setup(NodeSettings(**settings), Config(), self.segmenter))
        self.health, self.tree = Health(self.logger), TfTree(Buffer())
        poses = CameraPose(self.tree, self.health)
        keeper = MapKeeper('', self.segmenter, 'odom', self.health)
        self.worker = Worker(self.buffer, poses, keeper, self.health, self.publish, lambda: False)
        self.worker.step()

    def answer(self, **fields):
        self.segmenter.process.return_value = replace(NOTHING, **fields)
        self.segmenter.known = fields.get('known', ())

    def link(self, parent, child, pose, seconds=None, rank=0):
        self.tree.add(link(parent, child, pose, seconds or 0), seconds is None, rank)

    def put(self, seconds=5.0, image=None, partner=None, info=None, jumps=0, depth_info=None):
        image = image or blank()
        image.header = header(seconds)
        messages = MessageSet(wrap(image), self.buffer.setup.settings.source, (jumps, 0))
        messages.partner = partner and wrap(partner)
        infos = {'camera-info': info, 'depth-camera-info': depth_info}
        messages.infos = {role: [wrap(each)] for role, each in infos.items() if each}
        self.buffer.put_frame(messages)

    def give(self, *arguments, **options):
        self.put(*arguments, **options)
        self.worker.step()

    @property
    def frames(self):
        return [call.args[0] for call in self.segmenter.process.call_args_list]

    @property
    def reports(self):
        return [call.args[1] for call in self.publish.call_args_list]

    @property
    def calls(self):
        names = (call[0] for call in self.segmenter.method_calls)
        return [name for name in names if name in ('process', 'restart', 'reset')]

    @property
    def warnings(self):
        return [call.args[0] for call in self.logger.warning.call_args_list]
