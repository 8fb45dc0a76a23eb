"""Trying many settings of one agent, and ranking them on held-out levels."""
