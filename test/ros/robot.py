"""A depth node on a robot. It needs the real tf2_ros and vision_msgs."""

from bench import DOWN
from messages import pixels_of
from rig import LATCHED, RELIABLE
from session import Session, block_id
from tf_buffer import link

from fixseg_ros.ros.transforms import TFMessage

BLOCK = (3.027, 1, 0.1)  # in odom


class Robot(Session):
    """It stands at (3, 1), and its camera looks down from 1 m. Each pose follows its image."""

    def __init__(self, rig, tf='/tf', qos=RELIABLE, **parameters):
        from vision_msgs.msg import Detection2DArray, Detection3DArray

        self.odometry, self.silent = rig.node.create_publisher(TFMessage, tf, qos), False
        mount = TFMessage(transforms=[link('base_link', 'eye', (0, 0, 1, *DOWN))])
        rig.node.create_publisher(TFMessage, f'{tf}_static', LATCHED).publish(mount)
        self.flat = rig.listen(Detection2DArray, 'fixseg/detections')
        self.boxes = rig.listen(Detection3DArray, 'fixseg/detections_3d')
        self.known = rig.listen(Detection3DArray, 'fixseg/known_objects', LATCHED)
        super().__init__(rig, 'depth', **parameters)

    def send(self, *arguments, **options):
        seconds = super().send(*arguments, **options)
        for later in () if self.silent else (-0.02, 0.02):
            pose = link('odom', 'base_link', (3, 1, 0, 0, 0, 0, 1), seconds + later)
            self.odometry.publish(TFMessage(transforms=[pose]))
        return seconds

    def mapped(self):
        """Send frames until the map holds the block alone, and give its id."""

        def found():
            identity = block_id(pixels_of(self.ask()['labels']))
            ids = [each.id for each in self.known[-1].detections] if self.known else []
            return ids == [str(identity)] and identity

        return self.rig.until(found)


def centre(detection):
    at = detection.bbox.center.position
    return at.x, at.y, at.z
