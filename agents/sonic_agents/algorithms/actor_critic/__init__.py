"""A Monte-Carlo actor-critic. `agent.py` is the whole algorithm, and the file to read first."""
