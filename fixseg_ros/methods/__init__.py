"""A folder for each method: boundary map, fixation, segmentation and selection."""
