"""The superpixel cut of Kootstra et al., section III-B."""
