"""The source of the practice games, Dasher and Looper, and the tools that build and solve them."""
