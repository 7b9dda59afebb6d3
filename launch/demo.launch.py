"""The node on a rendered tour of a room, or on any folder or video, with RViz."""

import posixpath
from pathlib import Path

from launch.actions import (
    DeclareLaunchArgument,
    IncludeLaunchDescription,
    OpaqueFunction,
    SetLaunchConfiguration,
    Shutdown,
    TimerAction,
)
from launch.conditions import IfCondition
from launch.events.process import ProcessExited
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import Action, LaunchContext, LaunchDescription

ARGUMENTS = [
    ('input', '', 'A scene or image folder, a video or a bag. Empty for the rendered tour.'),
    ('rate', '10.0', 'Frames a second.'),
    ('loop', 'true', 'Start again at the end.'),
    ('rviz', 'true', 'Also start RViz.'),
    ('required', 'true', 'End the whole launch, with status 1, if the node ends.'),
]
LAST_FRAME_SECONDS = 3.0  # for the node to finish it


def check_arguments(context: LaunchContext) -> None:
    """Fail before the node starts, or launch would leave it running."""
    IfCondition(LaunchConfiguration('loop')).evaluate(context)
    rate = LaunchConfiguration('rate').perform(context)
    try:
        float(rate)
    except ValueError:
        raise ValueError(f'rate must be a number, not {rate!r}') from None


def choose_source(context: LaunchContext) -> list[Action]:
    """The tour has depth, which shows its map best. What the user gives may have none."""
    given = any(context.launch_configurations.get(n) for n in ('input', 'source', 'params_file'))
    return [] if given else [SetLaunchConfiguration('source', 'depth')]


def start_player(context: LaunchContext) -> list[Node]:
    path = LaunchConfiguration('input').perform(context)
    watched = IfCondition(LaunchConfiguration('rviz')).evaluate(context)

    def on_exit(event: ProcessExited, context: LaunchContext) -> Action | None:
        if event.returncode and not context.is_shutdown:
            raise RuntimeError('the player has failed; its last lines above say why')
        if context.is_shutdown or watched:
            return None
        return TimerAction(period=LAST_FRAME_SECONDS, actions=[Shutdown(reason='played')])

    # Each namespace's camera needs a frame of its own, as /tf is shared.
    spaces = (context.launch_configurations.get(n, '') for n in ('ros_namespace', 'namespace'))
    parameters = {
        'frame_id': posixpath.join(*spaces, 'camera_optical_frame').lstrip('/'),
        'input': ParameterValue(path and str(Path(path).expanduser()), value_type=str),
        'rate': float(LaunchConfiguration('rate').perform(context)),
        'loop': IfCondition(LaunchConfiguration('loop')).evaluate(context),
    }
    player = Node(
        package='fixseg_ros',
        executable='fixseg_player',
        namespace=LaunchConfiguration('namespace'),
        parameters=[parameters],
        remappings=[('/tf', LaunchConfiguration('tf').perform(context) or '/tf')],
        additional_env=context.locals.fixseg_environment,
        output='screen',
        on_exit=on_exit,
    )
    return [player]


def generate_launch_description() -> LaunchDescription:
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, default, description in ARGUMENTS
    ]
    node = IncludeLaunchDescription(
        PythonLaunchDescriptionSource(str(Path(__file__).with_name('fixseg.launch.py')))
    )
    check, player = OpaqueFunction(function=check_arguments), OpaqueFunction(function=start_player)
    return LaunchDescription(
        [*declared, check, OpaqueFunction(function=choose_source), node, player]
    )
