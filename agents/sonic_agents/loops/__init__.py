"""The loops that every agent shares: an episode, training, and play at test time."""
