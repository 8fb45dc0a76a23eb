"""The size of every map that pathfinder keeps, in pixels.

A place beyond it wraps around. A level that wraps vertically does so at a power of two, since
consoles do it by dropping bits. So on these maps, a hero who comes round again is on known ground.
"""

LEVEL_WIDTH, LEVEL_HEIGHT = 32768, 2048
