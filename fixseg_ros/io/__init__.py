"""Messages to pixels; streams to frames; bags, video and folders in; results out."""
