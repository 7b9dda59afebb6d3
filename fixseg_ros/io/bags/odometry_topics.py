"""Which of a bag's Odometry topics gives the poses that its TF lacks."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice

from fixseg_ros.errors import InputError
from fixseg_ros.io.bags.bag import Bag
from fixseg_ros.io.messages.message import Message
from fixseg_ros.io.transforms import TransformTree

ODOMETRY = 'nav_msgs/msg/Odometry'
_TRIES = 30  # messages of a topic, for one that is not damaged


def odometry_samples(bag: Bag, named: str | None) -> list[Message]:
    """A message of each Odometry topic, or of the one that the user named."""
    topics = sorted(topic for topic, type in bag.types.items() if type == ODOMETRY)
    chosen = [topic for topic in topics if named is None or named.strip('/') == topic.strip('/')]
    if named is not None and not chosen:
        choice = ' or '.join(topics) or 'nothing in this bag'
        raise InputError(f'--odometry-topic {named} holds no Odometry; it takes {choice}')
    found = (next((m for m in islice(bag.messages([t]), _TRIES) if m.body), None) for t in chosen)
    return [sample for sample in found if sample]


def choose_odometry(
    samples: Sequence[Message], tree: TransformTree, image: Message, fixed: str
) -> str | None:
    """One that moves this camera: in the fixed frame, in its namespace, and filtered if it can."""

    def merit(sample: Message) -> tuple[bool, int, bool]:
        shared = len(set(sample.topic.split('/')) & set(image.topic.split('/')))
        return tree.is_linked(sample.frame_id, fixed), shared, 'filtered' in sample.topic

    usable = [
        sample
        for sample in samples
        if tree.is_linked(sample.body.child_frame_id, image.frame_id)
        and not tree.is_linked(sample.frame_id, image.frame_id)
    ]
    return max(usable, key=merit).topic if usable else None
