"""The small learned models and the file that holds them."""
