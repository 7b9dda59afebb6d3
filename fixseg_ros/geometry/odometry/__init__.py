"""Where the camera is: given poses, checked against the pictures, or the pictures alone."""
