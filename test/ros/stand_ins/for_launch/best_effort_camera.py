"""Stands in for a driver: so many best-effort 640x480 images at 15 Hz, in a namespace."""

import sys
import time

import rclpy
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image

rclpy.init(args=[])
node = rclpy.create_node('camera', namespace=sys.argv[1])
publisher = node.create_publisher(Image, 'image', qos_profile_sensor_data)
image = Image(height=480, width=640, encoding='bgr8', step=3 * 640)
image.data.frombytes(bytes(480 * image.step))
while not publisher.get_subscription_count():
    time.sleep(0.1)
time.sleep(1)  # for the subscriber's side to match too
for _ in range(int(sys.argv[2])):
    image.header.stamp = node.get_clock().now().to_msg()
    publisher.publish(image)
    time.sleep(1 / 15)
time.sleep(1)
