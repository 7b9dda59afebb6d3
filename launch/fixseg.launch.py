"""The node on a camera's topics, and RViz if asked."""

import posixpath
from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchDescription

SHARE = Path(get_package_share_directory('fixseg_ros'))

ARGUMENTS = [
    ('namespace', '', 'The namespace of the node, and of every relative topic.'),
    ('source', '', "motion, depth or stereo. Empty for the parameter file's."),
    ('method', '', "fused, mishra or kootstra. Empty for the parameter file's."),
    ('surface_image', '', "An image file of the bare surface. Empty for the parameter file's."),
    ('image', 'image', 'The colour image topic; the left one for stereo.'),
    ('camera_info', '', 'Its calibration topic. Empty for camera_info beside image.'),
    ('depth', 'depth', 'The depth topic, registered to image.'),
    ('right_image', 'right/image', 'The right image topic of a rectified pair.'),
    ('right_camera_info', '', 'Its calibration topic. Empty for camera_info beside right_image.'),
    ('surface_sample', 'surface_sample', 'The topic of images of the bare surface.'),
    ('fixation', 'fixation', 'The topic of pixels at which an object is wanted.'),
    ('params_file', str(SHARE / 'config' / 'fixseg.yaml'), "The node's parameter file."),
    ('use_sim_time', 'false', 'Follow /clock.'),
    ('rviz', 'false', 'Also start RViz.'),
    ('fixed_frame', 'camera_link', "RViz's Fixed Frame: the image's frame, or one linked by TF."),
    ('log_level', 'info', "The node's log level: debug, info, warn, error or fatal."),
]
SHOWN_IN_RVIZ = ('overlay', 'camera_info', 'markers', 'points')


def start(context):
    given = {name: LaunchConfiguration(name).perform(context) for name, _, _ in ARGUMENTS}
    params_file = Path(given['params_file']).expanduser()
    if not params_file.is_file():  # launch_ros would only warn, and run on the defaults
        raise FileNotFoundError(f'params_file {params_file} is not a file')
    clock = {'use_sim_time': IfCondition(given['use_sim_time']).evaluate(context)}
    overrides = {
        name: ParameterValue(LaunchConfiguration(name), value_type=str)
        for name in ('source', 'method', 'surface_image')
        if given[name]
    }

    def info_beside(image):
        return posixpath.join(posixpath.dirname(given[image]), 'camera_info')

    node = Node(
        package='fixseg_ros',
        executable='fixseg_node',
        name='fixseg',
        namespace=given['namespace'],
        parameters=[params_file, {**overrides, **clock}],
        remappings=[
            *((name, given[name]) for name in ('image', 'depth', 'surface_sample', 'fixation')),
            ('camera_info', given['camera_info'] or info_beside('image')),
            ('right/image', given['right_image']),
            ('right/camera_info', given['right_camera_info'] or info_beside('right_image')),
        ],
        ros_arguments=['--log-level', given['log_level']],
        output='screen',
    )
    rviz = Node(
        package='rviz2',
        executable='rviz2',
        namespace=given['namespace'],
        arguments=['-d', str(SHARE / 'rviz' / 'fixseg.rviz'), '-f', given['fixed_frame']],
        parameters=[clock],
        # The layout's topics are absolute; this moves them into the namespace.
        remappings=[(f'/fixseg/{name}', f'fixseg/{name}') for name in SHOWN_IN_RVIZ],
        condition=IfCondition(given['rviz']),
    )
    return [node, rviz]


def generate_launch_description():
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, default, description in ARGUMENTS
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=start)])
