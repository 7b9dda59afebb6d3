"""ROS bags, through rosbags. Only `files` and `options` can be imported without it."""
