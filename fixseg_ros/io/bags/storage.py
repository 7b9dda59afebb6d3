"""One file of a bag, read as far as it goes."""

from __future__ import annotations

import contextlib
import os
import sqlite3
import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from urllib.parse import quote

from mcap import records
from mcap.reader import make_reader
from mcap.stream_reader import StreamReader
from rosbags import rosbag1

from fixseg_ros.errors import InputError
from fixseg_ros.io.bags.files import storage_of
from fixseg_ros.io.memory import raise_if_out_of_memory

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

Channel = tuple[str, str]  # a topic and its message type
Records = Iterator[tuple[Channel, int, bytes]]  # each with its time of recording, in nanoseconds


@dataclass(frozen=True)
class Storage:
    """An open file.

    Attributes:
        counts: The number of messages on each channel.
        read: Gives these channels' messages. At damage it raises whatever the library meets.
        cut_off: It was never closed, or has lost its end.
        ros1: The topics whose messages are serialised as in ROS 1.
    """

    counts: Counter[Channel]
    read: Callable[[Collection[Channel]], Records]
    cut_off: bool = False
    ros1: Collection[str] = ()


class UnreadableFile(InputError):
    """One file of a bag cannot be opened. Its other files may be intact."""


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
            raise_if_out_of_memory(error)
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


def _ros1(file: Path, stack: contextlib.ExitStack) -> Storage:
    reader = stack.enter_context(rosbag1.Reader(file))
    counts = _count(((each.topic, each.msgtype), each.msgcount) for each in reader.connections)

    def read(wanted: Collection[Channel]) -> Records:
        connections = [each for each in reader.connections if (each.topic, each.msgtype) in wanted]
        for each, time, data in reader.messages(connections):
            yield (each.topic, each.msgtype), time, data

    return Storage(counts, read, ros1={topic for topic, _ in counts})


def _mcap(file: Path, stack: contextlib.ExitStack) -> Storage:
    stream = stack.enter_context(file.open('rb'))
    reader, schemas, channels = make_reader(stream, validate_crcs=True), {}, {}
    ros1: set[str] = set()

    def register(record: records.McapRecord) -> None:
        if isinstance(record, records.Schema):
            schemas[record.id] = record.name
        elif isinstance(record, records.Channel):
            type, encoding = schemas.get(record.schema_id, ''), record.message_encoding
            if encoding == 'ros1':  # as `mcap convert` writes
                ros1.add(record.topic)
                type = type.replace('/msg/', '/').replace('/', '/msg/', 1)
            channels[record.id] = record.topic, type if encoding in ('cdr', 'ros1') else encoding

    def read(wanted: Collection[Channel]) -> Records:
        for _, channel, message in reader.iter_messages({topic for topic, _ in wanted}):
            if channels[channel.id] in wanted:
                yield channels[channel.id], message.log_time, message.data

    def scan() -> Records:
        stream.seek(0)
        for record in StreamReader(stream, validate_crcs=True).records:
            register(record)
            if isinstance(record, records.Message):
                yield channels[record.channel_id], record.log_time, record.data

    reader.get_header()
    # The index is optional, and comes last. Without one, `iter_messages` holds the whole file.
    with contextlib.suppress(Exception):
        summary = reader.get_summary()
        indexed = summary and any(chunk.message_index_offsets for chunk in summary.chunk_indexes)
        if summary and indexed and summary.statistics and summary.statistics.channel_message_counts:
            for record in (*summary.schemas.values(), *summary.channels.values()):
                register(record)
            totals = summary.statistics.channel_message_counts
            counts = _count((channel, totals.get(key, 0)) for key, channel in channels.items())
            return Storage(counts, read, ros1=ros1)
    return replace(_scanned(scan), ros1=ros1)


def _database(file: Path, stack: contextlib.ExitStack) -> Storage:
    """Reads the two tables that every version of rosbag2's SQLite storage has."""
    log = file.with_name(f'{file.name}-wal')  # where a killed recorder leaves its last messages
    killed = log.exists() and log.stat().st_size > 0
    uri = f'file:{quote(os.fsencode(file.resolve()))}?{"mode=ro" if killed else "immutable=1"}'
    try:
        with contextlib.closing(sqlite3.connect(uri, uri=True)) as database:
            per_topic = 'SELECT topic_id, count(*) FROM messages GROUP BY topic_id'
            totals = None if killed else dict(database.execute(per_topic))
    except sqlite3.DatabaseError:
        totals = None
    database = stack.enter_context(contextlib.closing(sqlite3.connect(uri, uri=True)))
    database.execute('PRAGMA writable_schema = ON')  # or SQLite refuses a file that ends early
    topics = database.execute('SELECT id, name, type FROM topics')
    channels = {key: (str(name), str(type)) for key, name, type in topics}

    def scan() -> Records:
        rows = database.execute('SELECT topic_id, timestamp, data FROM messages')
        return ((channels[key], time, data) for key, time, data in rows)

    def read(wanted: Collection[Channel]) -> Records:
        in_order = 'SELECT id, topic_id, timestamp FROM messages ORDER BY timestamp'
        for row, key, time in database.execute(in_order):
            # Fetched alone: a cursor reads a row ahead, and would lose the last one before damage.
            if channels.get(key) in wanted:
                [(data,)] = database.execute('SELECT data FROM messages WHERE id = ?', [row])
                yield channels[key], time, data

    if totals is None:
        return replace(_scanned(scan), cut_off=True)
    return Storage(_count((channel, totals.get(key, 0)) for key, channel in channels.items()), read)


def _count(totals: Iterable[tuple[Channel, int]]) -> Counter[Channel]:
    """A topic with several publishers is listed once for each."""
    counts: Counter[Channel] = Counter()
    for channel, total in totals:
        counts[channel] += total
    return counts


def _scanned(scan: Callable[[], Records]) -> Storage:
    """A file with no usable index, read from its start up to the first broken record."""
    counts: Counter[Channel] = Counter()
    cut_off = False
    try:
        for channel, _, _ in scan():
            counts[channel] += 1
    except Exception as error:
        raise_if_out_of_memory(error)
        if not counts:
            raise
        cut_off = True

    def read(wanted: Collection[Channel]) -> Records:
        return (record for record in islice(scan(), counts.total()) if record[0] in wanted)

    return Storage(counts, read, cut_off)
