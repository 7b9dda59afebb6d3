"""The node on a camera's topics, and RViz if asked."""

import posixpath
from pathlib import Path

from ament_index_python import get_packages_with_prefixes
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction
from launch.conditions import IfCondition
from launch.events.process import ProcessExited
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchContext, LaunchDescription

HERE = Path(__file__).parent
ARGUMENTS = [
    ('namespace', '', 'The namespace of the node, and of every relative topic.'),
    ('params_file', '', "The node's parameter file. Empty for config/fixseg.yaml."),
    ('source', '', "motion, depth or stereo. Empty for the parameter file's."),
    ('method', '', "fused, mishra or kootstra. Empty for the parameter file's."),
    ('surface_image', '', "An image file of the bare surface. Empty for the parameter file's."),
    ('rectified', '', "true if image is a rectified topic. Empty for the parameter file's."),
    ('image_transport', '', "raw or compressed. Empty for the parameter file's."),
    ('depth_image_transport', '', "raw or compressedDepth. Empty for the parameter file's."),
    ('image', 'image', 'The colour image topic; the left one for stereo.'),
    ('camera_info', '', 'Its calibration topic. Empty for camera_info next to image.'),
    ('depth', 'depth', 'The depth topic, registered to image.'),
    ('right_image', 'right/image', 'The right image topic of a rectified pair.'),
    ('right_camera_info', '', 'The calibration of right_image. Empty for the one next to it.'),
    ('surface_sample', 'surface_sample', 'The topic of images of the bare surface.'),
    ('fixation', 'fixation', 'The topic of pixels at which an object is wanted.'),
    ('use_sim_time', 'false', 'Follow /clock.'),
    ('rviz', 'false', 'Also start RViz.'),
    ('fixed_frame', '', "RViz's Fixed Frame. Empty for one at the camera, which needs no TF."),
    ('log_level', 'info', "The node's log level: debug, info, warn, error or fatal."),
    ('required', 'false', 'End the whole launch, with status 1, if the node ends.'),
]
TEXT_PARAMETERS = ('source', 'method', 'surface_image', 'image_transport', 'depth_image_transport')
# Each topic that may be compressed, the parameter that says so, and its value.
TRANSPORTS = (
    ('image', 'image_transport', 'compressed'),
    ('right_image', 'image_transport', 'compressed'),
    ('depth', 'depth_image_transport', 'compressedDepth'),
)


def start_node(context: LaunchContext) -> list[Node]:
    given = {name: LaunchConfiguration(name).perform(context) for name, _, _ in ARGUMENTS}
    # Whatever can fail comes first: launch leaves a process running if a later action raises.
    shown = IfCondition(given['rviz']).evaluate(context)
    if shown and 'rviz2' not in get_packages_with_prefixes():
        raise FileNotFoundError('rviz2 is not installed; install it, or give rviz:=false')
    params_file = Path(given['params_file'] or HERE.parent / 'config' / 'fixseg.yaml').expanduser()
    if not params_file.is_file():  # launch_ros would only warn, and run on the defaults
        raise FileNotFoundError(f'params_file {params_file} is not a file')
    if given['surface_image']:  # a shell leaves the ~ in NAME:=~/FILE alone
        given['surface_image'] = str(Path(given['surface_image']).expanduser())

    # People copy the whole name from `ros2 topic list`. The node wants it without the transport.
    for topic, parameter, transport in TRANSPORTS:
        base, last = posixpath.split(given[topic])
        if base and last == transport:
            given[topic], given[parameter] = base, transport

    parameters = {
        name: ParameterValue(given[name], value_type=str) for name in TEXT_PARAMETERS if given[name]
    } | {
        name: IfCondition(given[name]).evaluate(context)
        for name in ('rectified', 'use_sim_time')
        if given[name]
    }

    def sibling_info(image: str) -> str:
        return posixpath.join(posixpath.dirname(given[image]), 'camera_info')

    node = Node(
        package='fixseg_ros',
        executable='fixseg_node',
        name='fixseg',
        namespace=given['namespace'],
        parameters=[params_file, parameters],
        remappings=[
            *((name, given[name]) for name in ('image', 'depth', 'surface_sample', 'fixation')),
            ('camera_info', given['camera_info'] or sibling_info('image')),
            ('right/image', given['right_image']),
            ('right/camera_info', given['right_camera_info'] or sibling_info('right_image')),
        ],
        ros_arguments=['--log-level', given['log_level']],
        output='screen',
        on_exit=end_launch if IfCondition(given['required']).evaluate(context) else None,
    )
    return [node]


def end_launch(_: ProcessExited, context: LaunchContext) -> None:
    if not context.is_shutdown:  # only an exception gives `ros2 launch` a failing status
        raise RuntimeError('the node has ended; its last lines above say why')


def generate_launch_description() -> LaunchDescription:
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, default, description in ARGUMENTS
    ]
    rviz = IncludeLaunchDescription(
        PythonLaunchDescriptionSource(str(HERE / 'rviz.launch.py')),
        condition=IfCondition(LaunchConfiguration('rviz')),
    )
    return LaunchDescription([*declared, OpaqueFunction(function=start_node), rviz])
