"""The node on a camera's topics, and RViz if asked."""

import os
import posixpath
import re
import shutil
from pathlib import Path

import yaml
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
DEFAULTS = HERE.parent / 'config' / 'fixseg.yaml'
DDS_PROFILE = HERE.parent / 'config' / 'fastdds.xml'
# Besides these, each parameter in DEFAULTS is an argument.
ARGUMENTS = [
    ('namespace', '', 'The namespace of the node, and of every relative topic.'),
    ('params_file', '', "The node's parameter file. Empty for config/fixseg.yaml."),
    ('image', 'image', 'The colour image topic; the left one for stereo.'),
    ('camera_info', '', 'Its calibration topic. Empty for camera_info next to image.'),
    ('depth', 'depth', 'The depth topic.'),
    (
        'depth_camera_info',
        '',
        'Its calibration, if it is not registered. Empty for the one next to it.',
    ),
    ('right_image', 'right/image', 'The right image topic of a rectified pair.'),
    ('right_camera_info', '', 'The calibration of right_image. Empty for the one next to it.'),
    ('surface_sample', 'surface_sample', 'The topic of images of the bare surface.'),
    ('fixation', 'fixation', 'The topic of pixels at which an object is wanted.'),
    ('clicked_point', 'clicked_point', 'The topic of 3D points at which an object is wanted.'),
    ('ignore_mask', 'ignore_mask', 'The topic of masks of pixels that are never an object.'),
    ('tf', '', "TF's topic. Empty for /tf, and tf in each namespace down to the node's."),
    ('use_sim_time', 'false', 'Follow /clock.'),
    ('rviz', 'false', 'Also start RViz.'),
    ('fixed_frame', '', "RViz's Fixed Frame. Empty for one at the map, or else the camera."),
    ('log_level', 'info', "The node's log level: debug, info, warn, error or fatal."),
    ('required', 'false', 'End the whole launch, with status 1, if the node ends.'),
]
PLAIN_TOPICS = ('image', 'depth', 'surface_sample', 'fixation', 'clicked_point', 'ignore_mask')
FILES = ('weights', 'surface_image', 'ignore_image', 'models', 'map_file')
# Kilted renamed the first, and warns of the old name.
DDS_VARIABLES = ('FASTRTPS_DEFAULT_PROFILES_FILE', 'FASTDDS_DEFAULT_PROFILES_FILE')
DDS_FILES = (
    'DEFAULT_FASTRTPS_PROFILES.xml',
    'DEFAULT_FASTDDS_PROFILES.xml',
)  # in the working folder
SHARED_MEMORY = 128 << 20  # bytes: the node's, a player's and a driver's. Docker's default is half
# Each topic that may be compressed, the parameter that says so, and its value.
TRANSPORTS = (
    ('image', 'image_transport', 'compressed'),
    ('right_image', 'image_transport', 'compressed'),
    ('depth', 'depth_image_transport', 'compressedDepth'),
)


def read_settings() -> dict[str, tuple[object, str]]:
    """Each parameter's default and comment. The package may not import in launch's own Python."""
    text = DEFAULTS.read_text(encoding='utf-8')
    comments = {name: lines for lines, name in re.findall(r'((?: +#.*\n)+) +(\w+):', text)}
    return {
        name: (default, ' '.join(comments[name].replace('#', '').split()))
        for name, default in yaml.safe_load(text)['/**']['ros__parameters'].items()
    }


def to_parameter(context: LaunchContext, name: str, text: str, default: object) -> object:
    """An argument as a value of the default's type. The node checks its range."""
    if isinstance(default, bool):
        return IfCondition(text).evaluate(context)
    if isinstance(default, str):  # a shell leaves the ~ in NAME:=~/FILE alone
        return ParameterValue(
            str(Path(text).expanduser()) if name in FILES else text, value_type=str
        )
    try:
        if isinstance(default, list):
            return [float(each) for each in re.split(r'[,\s]+', text.strip('[] '))]
        return type(default)(text)
    except ValueError:
        kind = {int: 'a whole number', float: 'a number', list: 'a list of numbers'}[type(default)]
        raise ValueError(f'{name} must be {kind}, not {text!r}') from None


def dds_environment() -> dict[str, str]:
    """What gives a process the profile for large images, unless the user has set up Fast DDS."""
    users = any(os.environ.get(name) for name in (*DDS_VARIABLES, 'FASTDDS_BUILTIN_TRANSPORTS'))
    room = Path('/dev/shm').is_dir() and shutil.disk_usage('/dev/shm').free >= SHARED_MEMORY
    if users or any(Path(name).exists() for name in DDS_FILES) or not room:
        return {}
    return {DDS_VARIABLES[os.environ.get('ROS_DISTRO', '') >= 'kilted']: str(DDS_PROFILE)}


def start_node(context: LaunchContext) -> list[Node]:
    settings = read_settings()
    names = [*settings, *(name for name, _, _ in ARGUMENTS)]
    given = {name: LaunchConfiguration(name).perform(context) for name in names}
    # Whatever can fail comes first: launch leaves a process running if a later action raises.
    shown = IfCondition(given['rviz']).evaluate(context)
    if shown and 'rviz2' not in get_packages_with_prefixes():
        raise FileNotFoundError('rviz2 is not installed; install it, or give rviz:=false')
    params_file = Path(given['params_file'] or DEFAULTS).expanduser()
    if not params_file.is_file():  # launch_ros would only warn, and run on the defaults
        raise FileNotFoundError(f'params_file {params_file} is not a file')

    # People copy the whole name from `ros2 topic list`. The node wants it without the transport.
    for topic, parameter, transport in TRANSPORTS:
        base, last = posixpath.split(given[topic])
        if base and last == transport:
            given[topic], given[parameter] = base, transport

    parameters = {
        name: to_parameter(context, name, given[name], default)
        for name, (default, _) in {**settings, 'use_sim_time': (False, '')}.items()
        if given[name]
    }

    def sibling_info(image: str) -> str:
        return posixpath.join(posixpath.dirname(given[image]), 'camera_info')

    remappings = {name: given[name] for name in PLAIN_TOPICS} | {
        'camera_info': given['camera_info'] or sibling_info('image'),
        'right/image': given['right_image'],
        'right/camera_info': given['right_camera_info'] or sibling_info('right_image'),
    }
    depth_info = given['depth_camera_info'] or sibling_info('depth')
    if depth_info != remappings['camera_info']:  # which describes another lens
        remappings['depth/camera_info'] = depth_info
    if given['tf']:
        remappings |= {'/tf': given['tf'], '/tf_static': f'{given["tf"]}_static'}
    environment = dds_environment()
    context.extend_globals({'fixseg_environment': environment})  # for a player beside the node

    node = Node(
        package='fixseg_ros',
        executable='fixseg_node',
        name='fixseg',
        namespace=given['namespace'],
        parameters=[params_file, parameters],
        remappings=list(remappings.items()),
        additional_env=environment,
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
    ] + [
        DeclareLaunchArgument(
            name, default_value='', description=f"{comment} If not given, the parameter file's."
        )
        for name, (_, comment) in read_settings().items()
    ]
    rviz = IncludeLaunchDescription(
        PythonLaunchDescriptionSource(str(HERE / 'rviz.launch.py')),
        condition=IfCondition(LaunchConfiguration('rviz')),
    )
    return LaunchDescription([*declared, OpaqueFunction(function=start_node), rviz])
