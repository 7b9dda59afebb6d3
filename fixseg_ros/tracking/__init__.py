"""In pixels: keyframes, prediction and tracks."""
