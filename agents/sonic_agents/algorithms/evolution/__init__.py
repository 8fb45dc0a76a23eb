"""The evolutionary agents. They share one generation loop, in `loop.py`."""
