"""The object map as markers, for people to look at in RViz."""

from __future__ import annotations

from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker

from fixseg_ros.mapping.listing import KnownObject
from fixseg_ros.mapping.surfaces import KnownSurface
from fixseg_ros.ros.markers import PLANE_OPACITY, caption, colour, fan, set_box

OPACITY = 0.6  # through which the selected object's points show
FADED = 0.4  # of its opacity, for what is out of view
TEXT_HEIGHT = 0.08  # metres


def object_markers(known: KnownObject, frame_id: str) -> list[Marker]:
    """A box, and its id and name above it."""
    opacity = OPACITY if known.visible else OPACITY * FADED
    box = _marker(frame_id, 'objects', known.id, Marker.CUBE, colour(known.id, opacity))
    set_box(box.pose, box.scale, known.box)
    text = _marker(frame_id, 'ids', known.id, Marker.TEXT_VIEW_FACING, _white(opacity))
    text.text, text.scale.z = caption(known.id, known.name), TEXT_HEIGHT
    at = box.pose.position
    text.pose.position = Point(x=at.x, y=at.y, z=at.z + box.scale.z / 2 + TEXT_HEIGHT)
    return [box, text]


def surface_marker(surface: KnownSurface, frame_id: str) -> Marker:
    """A filled outline."""
    opacity = PLANE_OPACITY if surface.visible else PLANE_OPACITY * FADED
    marker = _marker(frame_id, 'surfaces', surface.id, Marker.TRIANGLE_LIST, _white(opacity))
    marker.scale = Vector3(x=1.0, y=1.0, z=1.0)
    marker.points = fan([Point(x=x, y=y, z=z) for x, y, z in surface.outline.tolist()])
    return marker


def _marker(frame_id: str, namespace: str, identity: int, kind: int, paint: ColorRGBA) -> Marker:
    # With no stamp and locked to its frame, RViz keeps it in place whatever its own Fixed Frame.
    return Marker(
        header=Header(frame_id=frame_id),
        ns=namespace,
        id=int(identity),
        type=kind,
        color=paint,
        frame_locked=True,
    )


def _white(opacity: float) -> ColorRGBA:
    return ColorRGBA(r=1.0, g=1.0, b=1.0, a=opacity)
