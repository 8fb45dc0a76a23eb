"""Pathfinder: it maps a level from the reward and the pixels, and plans on that map."""
