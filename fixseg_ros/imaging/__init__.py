"""What the methods share: the working image, the surface model, superpixels, cuts, segments."""
