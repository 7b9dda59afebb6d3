"""The YAML files that ROS users have: camera calibrations and node parameters."""
