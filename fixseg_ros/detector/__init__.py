"""A slow second look at one frame with large pretrained models, and words for what it finds."""
