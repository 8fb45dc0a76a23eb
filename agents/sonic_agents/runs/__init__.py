"""Configs, run folders, checkpoints and logs, shared by all agents."""
