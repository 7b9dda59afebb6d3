"""TF read from bytes that rosbags has serialised."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rosbags.typesys import Stores, get_typestore

from fixseg_ros import InputError
from fixseg_ros.io.messages.tf_message import read_links

STORE = get_typestore(Stores.ROS2_HUMBLE)
NAMES = st.text('abé_/', max_size=12)
POSES = st.tuples(*[st.floats(-1e6, 1e6)] * 7)
LINKS = st.lists(st.tuples(NAMES, NAMES, POSES, st.integers(-9, 2**31 - 1)), max_size=4)


def serialised(links, little_endian=True):
    def make(name, *fields):
        return STORE.types[name.replace('/', '/msg/')](*fields)

    transforms = [
        make(
            'geometry_msgs/TransformStamped',
            make('std_msgs/Header', make('builtin_interfaces/Time', sec, 250_000_000), parent),
            child,
            make(
                'geometry_msgs/Transform',
                make('geometry_msgs/Vector3', *pose[:3]),
                make('geometry_msgs/Quaternion', *pose[3:]),
            ),
        )
        for parent, child, pose, sec in links
    ]
    message = make('tf2_msgs/TFMessage', transforms)
    return bytes(STORE.serialize_cdr(message, message.__msgtype__, little_endian=little_endian))


@given(LINKS, st.booleans())
def test_names_of_any_length_are_read_in_either_byte_order(links, little_endian):
    expected = [(*link[:3], link[3] + 0.25) for link in links]
    assert read_links(serialised(links, little_endian)) == expected


def test_a_message_that_is_cut_short_is_refused():
    data = serialised([('odom', 'base_link', (0.0,) * 7, 5)])
    for length in range(len(data)):
        with pytest.raises(InputError, match='TFMessage'):
            read_links(data[:length])
