"""Dataclass fields as described, checked ROS parameters."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, TypeVar

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.node import Node

from fixseg_ros.config import checked

Settings = TypeVar('Settings')

_RCLPY_PARAMETERS = ('use_sim_time', 'start_type_description_service', 'qos_overrides.')


def declare(
    node: Node, name: str, default: Any, metadata: Mapping[str, Any], live: bool = False
) -> Any:
    """Declare a parameter, and return its value.

    The node must be made with `automatically_declare_parameters_from_overrides`. That shows what
    the user gave before rclpy judges it, which would refuse 1 where it wants 1.0.

    Args:
        metadata: As on `Config`'s fields: a `description`, and perhaps `choices` or a `range`.
        live: It may be set while the node runs, unless its metadata says that it is `fixed`.
    """
    value = default
    if node.has_parameter(name):
        value = checked(name, node.get_parameter(name).value, type(default), metadata)
        if node.describe_parameter(name).read_only:  # declared here already
            return value
        node.undeclare_parameter(name)
    fixed = not live or metadata.get('fixed', False)
    descriptor = ParameterDescriptor(description=metadata['description'], read_only=fixed)
    if 'choices' in metadata:
        descriptor.additional_constraints = 'One of: ' + ', '.join(metadata['choices'])
    if 'range' in metadata and isinstance(default, int):
        low, high = metadata['range']
        descriptor.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
    elif 'range' in metadata:
        low, high = map(float, metadata['range'])
        descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
    sent = list(value) if isinstance(value, tuple) else value
    node.declare_parameter(name, sent, descriptor, ignore_override=True)
    return value


def declare_fields(node: Node, settings: type[Settings], live: bool = False) -> Settings:
    """Declare every field of a dataclass such as `Config`, and build it from the values."""
    described = fields(settings)  # type: ignore[arg-type]
    return settings(
        **{f.name: declare(node, f.name, f.default, f.metadata, live) for f in described}
    )


def drop_unknown(node: Node, *settings: type) -> None:
    """Name and undeclare each parameter that was given but means nothing here.

    It is no error, because a file's `/**` section may also serve other nodes.
    """
    known = [field.name for each in settings for field in fields(each)]
    for name in node.get_parameters_by_prefix(''):
        if name not in known and not name.startswith(_RCLPY_PARAMETERS):
            node.get_logger().warning(
                f'ignoring unknown parameter {name!r}: the parameters are {", ".join(known)}'
            )
            node.undeclare_parameter(name)


def warn_of_unused_overrides(node: Node) -> None:
    """Name each subscription's QoS override that `declare` was not asked for."""
    for name in node.get_parameters_by_prefix(''):
        if '.subscription.' in name and not node.describe_parameter(name).read_only:
            node.get_logger().warning(
                f'ignoring {name!r}: name the full topic after remapping, with any transport '
                'suffix, and reliability, durability, history or depth'
            )
