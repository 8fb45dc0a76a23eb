"""Showing play: filming, the overlay, the keyboard and sound."""
