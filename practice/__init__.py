"""The source of Dasher, the practice game, and the tools that build and solve it."""
