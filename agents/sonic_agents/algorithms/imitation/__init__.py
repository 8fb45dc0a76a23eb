"""Learning a policy from .bk2 movies."""
