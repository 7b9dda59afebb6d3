"""RViz on a node's outputs, with a Fixed Frame that resolves whatever the camera's is called."""

import asyncio
import posixpath
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

from launch.actions import DeclareLaunchArgument, OpaqueCoroutine, OpaqueFunction
from launch.conditions import IfCondition
from launch.events import IncludeLaunchDescription
from launch.logging import get_logger
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.ros_adapters import get_ros_node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo

from launch import Action, LaunchContext, LaunchDescription

LAYOUT = Path(__file__).parents[1] / 'rviz' / 'fixseg.rviz'
ARGUMENTS = [
    ('namespace', '', 'The namespace of the node.'),
    ('use_sim_time', 'false', 'Follow /clock.'),
    ('fixed_frame', '', "RViz's Fixed Frame. Empty for one at the camera, which needs no TF."),
]
SHOWN = ('overlay', 'camera_info', 'markers', 'points')
# REP 103's body axes (x forward, z up) in an optical frame (z forward, y down). RViz orbits
# about its Fixed Frame's z, so the optical frame itself would be awkward to look around in.
UPRIGHT = ('--qx', '0.5', '--qy', '-0.5', '--qz', '0.5', '--qw', '0.5')


def start_rviz(context: LaunchContext) -> list[Action]:
    given = {name: LaunchConfiguration(name).perform(context) for name, _, _ in ARGUMENTS}
    pushed = context.launch_configurations.get('ros_namespace', '')
    node = posixpath.join('/', pushed, given['namespace'], 'fixseg')
    view = f'{node[1:]}_view'  # named after the node, so that two cameras' frames differ
    rviz = Node(
        package='rviz2',
        executable='rviz2',
        namespace=given['namespace'],
        arguments=['-d', str(LAYOUT), '-f', given['fixed_frame'] or view],
        parameters=[{'use_sim_time': IfCondition(given['use_sim_time']).evaluate(context)}],
        # The layout cannot use relative topics: the Camera display would make its camera_info
        # absolute.
        remappings=[(f'/fixseg/{name}', f'{node}/{name}') for name in SHOWN],
    )
    if given['fixed_frame']:
        return [rviz]
    # Joining the graph blocks, so it comes first: launch hangs on a Ctrl-C in mid-spawn.
    frame = first_frame_id(context, f'{node}/camera_info')
    return [rviz, OpaqueCoroutine(coroutine=attach_view, args=[frame, view])]


async def attach_view(context: LaunchContext, first: Future[str], view: str) -> None:
    """Publish the view as a child of the camera's frame, which keeps any parent that it has."""
    with suppress(asyncio.CancelledError):  # at shutdown
        frame = await asyncio.shield(asyncio.wrap_future(first))  # so `first` is not cancelled
        if not frame:
            get_logger('fixseg').warning(
                "the camera's images have no frame_id, so RViz can show only the overlay; "
                'set one in the driver'
            )
            return
        transform = Node(
            package='tf2_ros',
            executable='static_transform_publisher',
            arguments=[*UPRIGHT, '--frame-id', frame, '--child-frame-id', view],
        )
        await context.emit_event(IncludeLaunchDescription(LaunchDescription([transform])))


def first_frame_id(context: LaunchContext, topic: str) -> Future[str]:
    first: Future[str] = Future()

    def receive(info: CameraInfo) -> None:
        if not first.done():
            first.set_result(info.header.frame_id)

    # Launch's own node, which spins on another thread until shutdown.
    get_ros_node(context).create_subscription(CameraInfo, topic, receive, qos_profile_sensor_data)
    return first


def generate_launch_description() -> LaunchDescription:
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, default, description in ARGUMENTS
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=start_rviz)])
