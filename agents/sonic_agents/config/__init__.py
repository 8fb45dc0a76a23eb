"""Configs: their value types, their sections, and the layering of files and flags."""
