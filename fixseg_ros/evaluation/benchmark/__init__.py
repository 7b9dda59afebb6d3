"""What `fixseg bench` measures: time a frame, the wait for the first result, and memory."""
