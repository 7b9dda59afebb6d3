"""What the boundary networks read: features of superpixels, of regions and of their borders."""
