"""What it takes for Python to keep up with a camera."""
