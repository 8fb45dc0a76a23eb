"""The contest's constants."""

BUTTONS = ("B", "A", "MODE", "START", "UP", "DOWN", "LEFT", "RIGHT", "C", "Y", "X", "Z")
ANY_CONSOLES_BUTTONS = frozenset(
    (*BUTTONS, "BUTTON", "SELECT", "L", "R", "L2", "R2", "L3", "R3", "C-RIGHT", "C-UP", "C-MODE")
) | {"I", "II", "III", "IV", "V", "VI", "PAUSE", "RESET", "RUN"}
FRAMES_PER_SECOND = 60
FRAMES_PER_STEP = 4
STICKY_PROBABILITY = 0.25
MAX_EPISODE_STEPS = 4500
FULL_WIDTH_REWARD = 9000
BUDGET = 1_000_000  # Steps on one unseen level.
