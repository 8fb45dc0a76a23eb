"""What pathfinder has measured of the hero and the level, and so expects of a move."""
