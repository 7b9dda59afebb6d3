"""One file of a bag, read as far as it goes."""

from __future__ import annotations

import contextlib
import os
import sqlite3
import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import Any, NamedTuple
from urllib.parse import quote

from rosbags import rosbag1
from rosbags.rosbag2.storage_mcap import McapReader
from rosbags.rosbag2.storage_sqlite3 import Sqlite3Reader

from fixseg_ros.errors import InputError
from fixseg_ros.io.bags.files import storage_of

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

CURES = {
    'mcap': '`mcap recover` may save more',
    'db3': "sqlite3's `.recover` may save more",
    'bag': 'repair it with `rosbag reindex`, from ROS 1',
}
_ZSTD_MAGIC = b'\x28\xb5\x2f\xfd'  # RFC 8878; a CDR message starts with a zero
_MCAP_MAGIC_LENGTH = 8


class Channel(NamedTuple):
    """One topic in one file, with the fields of rosbags' `Connection` that are needed."""

    id: int
    topic: str
    msgtype: str
    msgcount: int


@dataclass(frozen=True)
class Storage:
    """An open file.

    Attributes:
        read: Gives (channel, time of recording in nanoseconds, bytes) for these channels. At damage
            it raises whatever the library happens to meet.
        cut_off: It was never closed, or has lost its end.
    """

    channels: Collection[Any]
    read: Callable[[Collection[Any]], Iterator[tuple[Any, int, bytes]]]
    cut_off: bool = False


class UnreadableFile(InputError):
    """One file of a bag cannot be opened. Its other files may be sound."""


@contextlib.contextmanager
def open_storage(file: Path) -> Iterator[Storage]:
    """Open a .mcap, .db3 or ROS 1 .bag file, which may be compressed as a whole."""
    kind = storage_of(file) or ''
    file.open('rb').close()  # so that a lack of permission is not taken for damage
    with contextlib.ExitStack() as stack:
        plain = _unpack(file, stack) if file.suffix.lower() == '.zstd' else file
        try:
            storage = {'mcap': _mcap, 'db3': _database, 'bag': _ros1}[kind](plain, stack)
        except Exception as error:
            raise UnreadableFile(
                f'cannot read {file}, which is cut off, damaged or no ROS bag ({why(error)}); '
                + CURES[kind]
            ) from None
        yield storage


def expand(message: bytes) -> bytes:
    """A ROS 2 message's bytes, whether or not the bag is compressed by message."""
    return zstd.decompress(message) if message.startswith(_ZSTD_MAGIC) else message


def why(error: Exception) -> str:
    """A library's error, as part of a line."""
    return ' '.join(str(error).split()).rstrip('.') or type(error).__name__


def _unpack(file: Path, stack: contextlib.ExitStack) -> Path:
    """Both formats need to seek. rosbags would unpack all parts at once; this takes one's room."""
    try:
        plain = Path(stack.enter_context(TemporaryDirectory(prefix='fixseg-')), 'part')
        with (
            zstd.open(file) as packed,
            plain.open('wb') as out,
            contextlib.suppress(EOFError, zstd.ZstdError),  # what is left reads as cut off
        ):
            while block := packed.read1():
                out.write(block)
    except OSError as error:
        raise InputError(
            f'cannot unpack {file} in {gettempdir()}: {error.strerror}; '
            'set TMPDIR to a folder with room for it'
        ) from None
    return plain


def _opened(reader: Any, stack: contextlib.ExitStack) -> Any:
    reader.open()
    stack.callback(reader.close)
    return reader


def _ros1(file: Path, stack: contextlib.ExitStack) -> Storage:
    reader = _opened(rosbag1.Reader(file), stack)
    return Storage(reader.connections, reader.messages)


def _mcap(file: Path, stack: contextlib.ExitStack) -> Storage:
    try:
        reader = _opened(McapReader(file), stack)
    except Exception:
        # It wants the footer, but its scans work without, up to the first broken record.
        reader = McapReader(file)
        reader.bio = stack.enter_context(file.open('rb'))
        reader.data_start, reader.data_end = _MCAP_MAGIC_LENGTH, file.stat().st_size
        with contextlib.suppress(Exception):
            reader.meta_scan()
        if not reader.connections or any(
            c.message_encoding != 'cdr' for c in reader.channels.values()
        ):
            raise
        return _up_to_the_cut(reader.connections, reader.messages_scan)
    # Without an index of messages, `messages` finds none, or refuses any that are out of order.
    indexed = any(chunk.channel_count for chunk in reader.chunks)
    return Storage(reader.connections, reader.messages if indexed else reader.messages_scan)


def _database(file: Path, stack: contextlib.ExitStack) -> Storage:
    escaped = quote(os.fsencode(file.resolve()))  # rosbags puts the path in a URI as it is
    log = file.with_name(f'{file.name}-wal')
    # A killed recorder leaves its last messages in this log, at which rosbags does not look.
    logged = log.exists() and log.stat().st_size > 0
    if not logged:
        with contextlib.suppress(Exception):
            reader = _opened(Sqlite3Reader(Path(escaped)), stack)
            return Storage(reader.connections, reader.messages)

    database = sqlite3.connect(f'file:{escaped}?{"mode=ro" if logged else "immutable=1"}', uri=True)
    stack.callback(database.close)
    database.execute('PRAGMA writable_schema = ON')  # or SQLite refuses a file that ends early
    topics = database.execute('SELECT id, name, type, 0 FROM topics')
    channels = [Channel(*topic) for topic in topics]

    def scan(wanted: Collection[Channel]) -> Iterator[tuple[Channel, int, bytes]]:
        by_id = {channel.id: channel for channel in wanted}
        for key, time, data in database.execute('SELECT topic_id, timestamp, data FROM messages'):
            if key in by_id:
                yield by_id[key], time, data

    return _up_to_the_cut(channels, scan)


def _up_to_the_cut(
    channels: Collection[Any], scan: Callable[[Collection[Any]], Iterator[tuple[Any, int, bytes]]]
) -> Storage:
    def read(wanted: Collection[Any]) -> Iterator[tuple[Any, int, bytes]]:
        with contextlib.suppress(Exception):
            yield from scan(wanted)

    counts = Counter(channel.id for channel, _, _ in read(channels))
    return Storage([c._replace(msgcount=counts[c.id]) for c in channels], read, cut_off=True)
