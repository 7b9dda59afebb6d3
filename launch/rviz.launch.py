"""RViz on a node's outputs, with a Fixed Frame that resolves whatever the camera's is called."""

import asyncio
import posixpath
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any

from launch.actions import DeclareLaunchArgument, OpaqueCoroutine, OpaqueFunction
from launch.conditions import IfCondition
from launch.events import IncludeLaunchDescription, matches_action
from launch.events.process import ShutdownProcess
from launch.logging import get_logger
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.ros_adapters import get_ros_node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo
from visualization_msgs.msg import Marker, MarkerArray

from launch import Action, LaunchContext, LaunchDescription

LAYOUT = Path(__file__).parents[1] / 'rviz' / 'fixseg.rviz'
ARGUMENTS = [
    ('namespace', '', 'The namespace of the node.'),
    ('use_sim_time', 'false', 'Follow /clock, if fixed_frame is given.'),
    ('clicked_point', 'clicked_point', 'The topic of the Publish Point tool.'),
    ('tf', '', "TF's topic, such as tf for that in the namespace. Empty for /tf."),
    ('fixed_frame', '', "RViz's Fixed Frame. Empty for one at the map, or else the camera."),
]
SHOWN = ('overlay', 'camera_info', 'markers', 'points', 'map_markers', 'selected_points')
# REP 103's body axes (x forward, z up) in an optical frame (z forward, y down). RViz orbits
# about its Fixed Frame's z, so the optical frame itself would be awkward to look around in.
UPRIGHT = ('--qx', '0.5', '--qy', '-0.5', '--qz', '0.5', '--qw', '0.5')
START_SECONDS = 1.0  # for a process to start, or to end


def start_rviz(context: LaunchContext) -> list[Action]:
    given = {name: LaunchConfiguration(name).perform(context) for name, _, _ in ARGUMENTS}
    pushed = context.launch_configurations.get('ros_namespace', '')
    node = posixpath.join('/', pushed, given['namespace'], 'fixseg')
    view = f'{node[1:]}_view'  # named after the node, so that two cameras' frames differ
    # When a bag loops on simulated time, Lyrical's tf2 forgets the static transform to the view.
    simulated = IfCondition(given['use_sim_time']).evaluate(context) and bool(given['fixed_frame'])
    tree = posixpath.join(posixpath.dirname(node), given['tf'] or '/tf')
    to_tf = [('/tf', tree), ('/tf_static', f'{tree}_static')]
    rviz = Node(
        package='rviz2',
        executable='rviz2',
        namespace=given['namespace'],
        arguments=['-d', str(LAYOUT), '-f', given['fixed_frame'] or view],
        parameters=[{'use_sim_time': simulated}],
        # The layout cannot use relative topics: the Camera display would make its camera_info
        # absolute.
        remappings=[(f'/fixseg/{name}', f'{node}/{name}') for name in SHOWN]
        + [('/clicked_point', given['clicked_point']), *to_tf],
    )
    if given['fixed_frame']:
        return [rviz]
    # Joining the graph blocks, so it comes first: launch hangs on a Ctrl-C in mid-spawn.
    info = first_message(context, CameraInfo, f'{node}/camera_info', lambda _: True)
    room = first_message(context, MarkerArray, f'{node}/map_markers', first_box)
    return [rviz, OpaqueCoroutine(coroutine=attach_view, args=[info, room, view, to_tf])]


async def attach_view(
    context: LaunchContext, info: Future, room: Future, view: str, to_tf: list[tuple[str, str]]
) -> None:
    """Publish the view as a child of the camera's frame, and once there is a map, of the map's."""

    async def attach(parent: str, *place: str) -> Node:
        transform = Node(
            package='tf2_ros',
            executable='static_transform_publisher',
            arguments=[*place, '--frame-id', parent, '--child-frame-id', view],
            remappings=to_tf,
        )
        await context.emit_event(IncludeLaunchDescription(LaunchDescription([transform])))
        return transform

    with suppress(asyncio.CancelledError):  # at shutdown
        frame = (await arrival(info)).header.frame_id
        if not frame:
            get_logger('fixseg').warning(
                "the camera's images have no frame_id, so RViz can show only the overlay; "
                'set one in the driver'
            )
            return
        at_camera = await attach(frame, *UPRIGHT)
        await asyncio.sleep(START_SECONDS)
        box = first_box(await arrival(room))
        # Or it might be heard last, by this RViz or a later one.
        await context.emit_event(ShutdownProcess(process_matcher=matches_action(at_camera)))
        await asyncio.sleep(START_SECONDS)
        # The fixed frame's own origin may be far from the robot.
        at = box.pose.position
        await attach(box.header.frame_id, '--x', f'{at.x:.2f}', '--y', f'{at.y:.2f}')


def first_box(room: MarkerArray) -> Marker | None:
    return next((marker for marker in room.markers if marker.type == Marker.CUBE), None)


def first_message(context: LaunchContext, kind: type, topic: str, wanted: Callable) -> Future:
    first: Future = Future()
    graph = get_ros_node(context)  # launch's own node, which spins on another thread until shutdown

    def receive(message: object) -> None:
        if not first.done() and wanted(message):
            first.set_result(message)

    subscription = graph.create_subscription(kind, topic, receive, qos_profile_sensor_data)
    first.add_done_callback(lambda _: graph.destroy_subscription(subscription))
    return first


async def arrival(first: Future) -> Any:
    return await asyncio.shield(asyncio.wrap_future(first))  # so that `first` is not cancelled


def generate_launch_description() -> LaunchDescription:
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, default, description in ARGUMENTS
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=start_rviz)])
