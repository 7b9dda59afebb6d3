"""All that the worker hands to the outputs for one frame."""

from __future__ import annotations

from dataclasses import dataclass, replace

from std_msgs.msg import Header

from fixseg_ros.frame import Frame
from fixseg_ros.geometry.boxes.box import transform_boxes
from fixseg_ros.result import Object, Result


@dataclass(frozen=True, eq=False)
class Report:
    """A result, and what it is of.

    Attributes:
        header: The image's.
        fixed_frame: The name of the frame of any pose, and of the map.
        selected: The id at the last click for this frame, or 0. None if there was no click.
    """

    header: Header
    frame: Frame
    result: Result
    fixed_frame: str = ''
    selected: int | None = None

    @property
    def metric(self) -> bool:
        """Whether objects can have boxes, so that no boxes means no objects."""
        frame = self.frame
        return frame.camera is not None and (frame.source != 'motion' or frame.pose is not None)

    @property
    def box_frame(self) -> str:
        """The frame of `placed_objects`: the fixed one, if the pose is known and believed."""
        return self.header.frame_id if self.result.pose is None else self.fixed_frame

    def placed_objects(self) -> tuple[Object, ...]:
        """The objects in view, with their boxes in `box_frame`."""
        pose, objects = self.result.pose, self.result.objects
        if pose is None:
            return objects
        boxes = iter(transform_boxes([found.box for found in objects if found.box], pose))
        return tuple(replace(found, box=found.box and next(boxes)) for found in objects)
