"""A long run of the node on faulty input, over DDS: `python3 -m fixseg_ros.ros.soak`."""
