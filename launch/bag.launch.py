"""The node on a ROS 2 bag, which starts to play once the node has subscribed."""

import asyncio
import os
import posixpath
import time
from contextlib import suppress
from pathlib import Path, PurePosixPath

import yaml
from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    IncludeLaunchDescription,
    LogInfo,
    OpaqueCoroutine,
    OpaqueFunction,
    SetLaunchConfiguration,
    Shutdown,
    TimerAction,
)
from launch.conditions import IfCondition
from launch.events.process import ProcessExited
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_ros.ros_adapters import get_ros_node

from launch import Action, LaunchContext, LaunchDescription, events

# The topics are those that `fixseg render --bag` writes.
ARGUMENTS = [
    ('bag', None, 'A ROS 2 bag: its folder, or one .mcap or .db3 file.'),
    ('rate', '1.0', 'The speed of play, as a multiple of the recorded one.'),
    ('loop', 'false', 'Start again at the end.'),
    ('image', '/camera/image_raw', 'The colour image topic; the left one for stereo.'),
    ('depth', '/camera/depth', 'The depth topic.'),
    ('right_image', '/camera/right/image_raw', 'The right image topic of a rectified pair.'),
    ('surface_sample', '/camera/surface_sample', 'The topic of images of the bare surface.'),
    ('use_sim_time', 'true', 'Follow /clock, which the player publishes.'),
    ('required', 'true', 'End the whole launch, with status 1, if the node ends.'),
]
TRANSPORTS = {'image': 'compressed', 'right_image': 'compressed', 'depth': 'compressedDepth'}
CALIBRATIONS = {
    'camera_info': 'image',
    'right_camera_info': 'right_image',
    'depth_camera_info': 'depth',
}
OTHER_INPUTS = ('surface_sample', 'fixation', 'clicked_point', 'ignore_mask')
IMAGE_TYPES = ('sensor_msgs/msg/Image', 'sensor_msgs/msg/CompressedImage')
POLL_SECONDS = 0.2
RVIZ_SECONDS = 20.0  # to open its window; after that the bag plays without it
# For the node to find the player, which Fast DDS announces every three seconds. A looping bag
# cannot be missed, and Humble and Jazzy would wait as long again before every pass.
DISCOVERY_SECONDS = 4.0
LOOP_DISCOVERY_SECONDS = 1.0
ACKNOWLEDGE_MILLISECONDS = 2000  # or the player may leave with the last images undelivered
LAST_FRAME_SECONDS = 3.0  # for the node to finish it


def argument(context: LaunchContext, name: str) -> str:
    return context.launch_configurations.get(name, '')


def bag_path(context: LaunchContext) -> Path:
    return Path(argument(context, 'bag')).expanduser().absolute()


def resolve(context: LaunchContext, name: str) -> str:
    """A name as the node sees it. `ros_namespace` is what an including file has pushed."""
    namespaces = argument(context, 'ros_namespace'), argument(context, 'namespace')
    return posixpath.join('/', *namespaces, name)


def forms_of(context: LaunchContext, name: str) -> tuple[str, str]:
    """The raw and the compressed topic of an image argument."""
    suffix = f'/{TRANSPORTS[name]}'
    raw = resolve(context, argument(context, name)).removesuffix(suffix)
    return raw, raw + suffix


def check_bag(context: LaunchContext) -> list[Action]:
    """Refuse what cannot work before the node starts, and notice a compressed recording."""
    IfCondition(argument(context, 'loop')).evaluate(context)  # raises unless true or false
    bag = bag_path(context)
    if not bag.exists():
        raise FileNotFoundError(f'bag {bag} does not exist')
    if bag.is_file() and bag.suffix == '.bag':
        raise ValueError(f'{bag} is a ROS 1 bag; use `fixseg run`, or rosbags-convert first')
    if bag.is_file():
        return []  # only a folder lists its topics
    if not (bag / 'metadata.yaml').is_file():
        raise FileNotFoundError(
            f'{bag} has no metadata.yaml; if it is a bag, `ros2 bag reindex` it'
        )
    topics = image_topics(bag / 'metadata.yaml')
    partner = {'depth': ['depth'], 'stereo': ['right_image']}.get(argument(context, 'source'), [])
    chosen = []
    for name in ('image', *partner):
        raw, compressed = forms_of(context, name)
        if raw not in topics and compressed not in topics:
            choices = ', '.join(topics) or 'none'
            raise ValueError(f'the bag has no {raw}; set {name}:= to an image topic: {choices}')
        if raw not in topics:
            chosen.append(SetLaunchConfiguration(name, compressed))
    return chosen


def image_topics(metadata: Path) -> list[str]:
    try:
        information = yaml.safe_load(metadata.read_bytes())['rosbag2_bagfile_information']
        topics = [each['topic_metadata'] for each in information['topics_with_message_count']]
        return sorted(topic['name'] for topic in topics if topic['type'] in IMAGE_TYPES)
    except (yaml.YAMLError, KeyError, TypeError) as error:
        raise ValueError(f'{metadata} is damaged; `ros2 bag reindex` writes it anew') from error


def topics_to_play(context: LaunchContext) -> list[str]:
    """The node's inputs and TF. A bag may also hold old results, and commands to a robot."""
    own, given = PurePosixPath(resolve(context, '')), argument(context, 'tf')
    trees = [resolve(context, given)] if given else [each / 'tf' for each in (own, *own.parents)]
    topics = {f'{tree}{kind}' for tree in trees for kind in ('', '_static')}
    for name in TRANSPORTS:
        topics.update(forms_of(context, name))
    for info, image in CALIBRATIONS.items():
        sibling = posixpath.join(posixpath.dirname(forms_of(context, image)[0]), 'camera_info')
        topics.add(resolve(context, argument(context, info) or sibling))
    topics.update(resolve(context, argument(context, n)) for n in OTHER_INPUTS)
    return sorted(topics)


def start_player(context: LaunchContext) -> list[Action]:
    loop, watched = (IfCondition(argument(context, n)).evaluate(context) for n in ('loop', 'rviz'))

    def on_exit(event: ProcessExited, context: LaunchContext) -> Action | None:
        if context.is_shutdown:
            return None
        if event.returncode:
            raise RuntimeError('`ros2 bag play` has failed; its last lines above say why')
        if watched:
            return LogInfo(msg='the bag is over; RViz keeps the last result until Ctrl-C')
        return TimerAction(period=LAST_FRAME_SECONDS, actions=[Shutdown(reason='the bag is over')])

    has_progress_bar = os.environ.get('ROS_DISTRO', '') >= 'kilted'  # which would flood the log
    # The path comes first: --clock and --topics would take it for a value of their own.
    command = [
        *('ros2', 'bag', 'play', str(bag_path(context))),
        *('--clock', '--disable-keyboard-controls'),
        *('--rate', argument(context, 'rate')),
        *('--delay', str(LOOP_DISCOVERY_SECONDS if loop else DISCOVERY_SECONDS)),
        *('--wait-for-all-acked', str(ACKNOWLEDGE_MILLISECONDS)),
        *(['--loop'] if loop else []),
        *(['--progress-bar-update-rate', '0'] if has_progress_bar else []),
        *('--topics', *topics_to_play(context)),
    ]
    player = ExecuteProcess(
        cmd=command,
        name='bag',
        additional_env=context.locals.fixseg_environment,
        output='screen',
        on_exit=on_exit,
    )
    node = resolve(context, 'fixseg')
    get_ros_node(context)  # joining the graph blocks, and launch hangs on a Ctrl-C in mid-spawn
    return [
        LogInfo(msg='the bag waits until the node subscribes; it may first warn of no frames'),
        OpaqueCoroutine(
            coroutine=play_when_heard, args=[player, node, forms_of(context, 'image'), watched]
        ),
    ]


async def play_when_heard(
    context: LaunchContext, player: Action, node: str, images: tuple[str, str], watched: bool
) -> None:
    graph = get_ros_node(context)

    def node_has_subscribed() -> bool:
        return any(
            posixpath.join(each.node_namespace, each.node_name) == node
            for topic in images
            for each in graph.get_subscriptions_info_by_topic(topic)
        )

    with suppress(asyncio.CancelledError):  # at shutdown
        while not node_has_subscribed():
            await asyncio.sleep(POLL_SECONDS)
        give_up = time.monotonic() + (RVIZ_SECONDS if watched else 0.0)
        while time.monotonic() < give_up and not graph.count_subscribers(f'{node}/overlay'):
            await asyncio.sleep(POLL_SECONDS)
        await context.emit_event(events.IncludeLaunchDescription(LaunchDescription([player])))


def generate_launch_description() -> LaunchDescription:
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, default, description in ARGUMENTS
    ]
    node = IncludeLaunchDescription(
        PythonLaunchDescriptionSource(str(Path(__file__).with_name('fixseg.launch.py')))
    )
    return LaunchDescription(
        [*declared, OpaqueFunction(function=check_bag), node, OpaqueFunction(function=start_player)]
    )
