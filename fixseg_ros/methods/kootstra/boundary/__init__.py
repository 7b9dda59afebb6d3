"""The superpixels and borders of Kootstra et al., section III-B."""
