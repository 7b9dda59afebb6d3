"""ROS bags, through rosbags. Only `files` and `request` can be imported without it."""
