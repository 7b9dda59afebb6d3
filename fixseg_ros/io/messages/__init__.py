"""What ROS messages hold, read for the node and for bags alike, with no ROS library."""
