"""Stands in for the fields of vision_msgs 4 that are used. These messages cannot cross DDS."""

from dataclasses import field, make_dataclass

from geometry_msgs.msg import Pose, PoseWithCovariance, Vector3
from std_msgs.msg import Header


def _message(name, **kinds):
    fields = [(each, kind, field(default_factory=kind)) for each, kind in kinds.items()]
    return make_dataclass(name, fields, slots=True)


_Pose2D = _message('Pose2D', position=_message('Point2D', x=float, y=float), theta=float)
_Box2D = _message('BoundingBox2D', center=_Pose2D, size_x=float, size_y=float)
_Box3D = _message('BoundingBox3D', center=Pose, size=Vector3)
_Hypothesis = _message('ObjectHypothesis', class_id=str, score=float)
ObjectHypothesisWithPose = _message('WithPose', hypothesis=_Hypothesis, pose=PoseWithCovariance)
Detection2D = _message('Detection2D', header=Header, results=list, bbox=_Box2D, id=str)
Detection3D = _message('Detection3D', header=Header, results=list, bbox=_Box3D, id=str)
Detection2DArray = _message('Detection2DArray', header=Header, detections=list)
Detection3DArray = _message('Detection3DArray', header=Header, detections=list)
