"""torch modules, and their weights as arrays."""
