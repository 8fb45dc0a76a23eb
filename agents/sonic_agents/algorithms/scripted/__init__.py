"""Agents that never look at the screen."""
