"""Finishing a level by search over save states."""
