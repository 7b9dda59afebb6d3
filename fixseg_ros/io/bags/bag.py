"""A bag's files, as one list of topics and one stream of messages."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from fixseg_ros.io.bags import realsense
from fixseg_ros.io.bags.deserialization import parse
from fixseg_ros.io.bags.files import bag_files, storage_of
from fixseg_ros.io.bags.storage import CURES, Storage, UnreadableFile, open_storage, why
from fixseg_ros.io.bags.topic import Topic, describe
from fixseg_ros.io.bags.video_packets import FFMPEG, FOXGLOVE, decode_videos
from fixseg_ros.io.memory import raise_if_out_of_memory
from fixseg_ros.io.messages.message import CAMERA_INFO, COMPRESSED, IMAGE, Message
from fixseg_ros.io.recording import Warn

_DESCRIBED = (IMAGE, COMPRESSED, FFMPEG, FOXGLOVE, CAMERA_INFO)
_TRIES = 300  # messages of a topic, for a valid one: x264's keyframes may be 250 apart


class Bag:
    """Has one file open at a time, and none between readings.

    Attributes:
        topics: The image and calibration topics that have messages.
        others: The names of all other topics.
        types: The message type of every topic that has messages.
    """

    def __init__(self, path: Path, warn: Warn) -> None:
        self._warn = warn
        self._files: list[Path] = []
        self._found: dict[str, Topic] = {}
        self._counts: Counter[str] = Counter()
        self.types: dict[str, str] = {}
        unreadable = []
        for file in bag_files(path, warn):
            try:
                self._list_topics(file)
                self._files.append(file)
            except UnreadableFile as error:
                unreadable.append(error)
        if not self._files:
            raise unreadable[0]
        for problem in unreadable:
            warn(str(problem))
        self.topics = [replace(t, count=self._counts[n]) for n, t in sorted(self._found.items())]
        self.others = sorted(self._counts.keys() - self._found.keys())

    def messages(self, topics: Collection[str]) -> Iterator[Message]:
        """These topics' messages, in the order of recording."""
        return decode_videos(self._stored(topics))

    def _stored(self, topics: Collection[str]) -> Iterator[Message]:
        for file in self._files if topics else ():
            with open_storage(file) as storage:
                yield from self._read(file, storage, topics)

    def _list_topics(self, file: Path) -> None:
        with open_storage(file) as storage:
            if storage.cut_off:
                count = storage.counts.total()
                self._warn(f'{file} is cut off; reading the {count} messages before the cut')
            for (topic, type), count in storage.counts.items():
                self._counts[topic] += count
                if count and self.types.get(topic) not in _DESCRIBED:
                    self.types[topic] = type
            for name, type in sorted(self.types.items()):
                known = name in self._found and not self._found[name].fault
                if known or realsense.standard_type(name, type) not in _DESCRIBED:
                    continue
                for message in islice(decode_videos(self._read(file, storage, [name])), _TRIES):
                    self._found[name] = describe(message)
                    if not self._found[name].fault:
                        break

    def _read(self, file: Path, storage: Storage, topics: Collection[str]) -> Iterator[Message]:
        kind = storage_of(file) or ''
        channels = [
            (topic, type)
            for (topic, type), count in storage.counts.items()
            if topic in topics and type == self.types.get(topic) and count
        ]
        if not channels:  # the libraries would take that for all of them
            return
        try:
            for channel, time, data in storage.read(channels):
                yield parse(*channel, int(time), data, ros1=channel[0] in storage.ros1)
        except Exception as error:
            raise_if_out_of_memory(error)
            self._warn(f'{file} is damaged ({why(error)}), and is read up to there; {CURES[kind]}')
