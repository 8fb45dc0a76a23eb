"""The hero's place in the level, from nothing but the pictures and the rewards."""
