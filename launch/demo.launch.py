"""The node on the rendered scene, or on any folder or video, with RViz."""

import math

from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription
from launch.conditions import IfCondition
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue
from launch_ros.substitutions import FindPackageShare

from launch import LaunchDescription

ARGUMENTS = [
    ('input', '', 'A scene folder, an image folder or a video. Empty for the rendered scene.'),
    ('rate', '10.0', 'Frames a second.'),
    ('loop', 'true', 'Start again at the end.'),
    ('rviz', 'true', 'Also start RViz.'),
]


def generate_launch_description():
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, default, description in ARGUMENTS
    ]
    node = IncludeLaunchDescription(
        PythonLaunchDescriptionSource(
            PathJoinSubstitution([FindPackageShare('fixseg_ros'), 'launch', 'fixseg.launch.py'])
        )
    )
    player = Node(
        package='fixseg_ros',
        executable='fixseg_player',
        namespace=LaunchConfiguration('namespace'),
        parameters=[
            {
                name: ParameterValue(LaunchConfiguration(name), value_type=kind)
                for name, kind in (('input', str), ('rate', float), ('loop', bool))
            }
        ],
        output='screen',
    )
    # Gives RViz a Fixed Frame that exists, with z up (REP 103).
    quarter_turn = str(-math.pi / 2)
    mount = Node(
        package='tf2_ros',
        executable='static_transform_publisher',
        arguments=[
            *('--roll', quarter_turn, '--yaw', quarter_turn),
            *('--frame-id', LaunchConfiguration('fixed_frame')),
            *('--child-frame-id', 'camera_optical_frame'),
        ],
        condition=IfCondition(LaunchConfiguration('rviz')),
    )
    return LaunchDescription([*declared, node, player, mount])
