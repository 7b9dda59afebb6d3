"""A long, faulty run of the node over DDS: `python3 -m fixseg_ros.ros.soak`."""
