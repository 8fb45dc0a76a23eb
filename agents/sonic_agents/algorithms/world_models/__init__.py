"""Agents that learn a model of the game, and the networks and replay that they share."""
