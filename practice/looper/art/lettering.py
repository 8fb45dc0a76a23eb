"""A font of 5 x 7 pixels, with the letters that the title cards and the status display need."""

import numpy as np

# Seven rows of five bits, each a digit in base 32.
_GLYPHS = {
    "0": "ehjlphe", "1": "4c4444e", "2": "eh1248v", "3": "u11e11u", "4": "26aiv22",
    "5": "vgu11he", "6": "68guhhe", "7": "v124888", "8": "ehhehhe", "9": "ehhf12c",
    "A": "ehhvhhh", "B": "uhhuhhu", "C": "ehggghe", "D": "uhhhhhu", "E": "vgguggv",
    "G": "ehgnhhf", "H": "hhhvhhh", "I": "e44444e", "L": "ggggggv", "M": "hrllhhh",
    "N": "hpljhhh", "O": "ehhhhhe", "P": "uhhuggg", "R": "uhhukih", "S": "fgge11u",
    "T": "v444444", "W": "hhhllrh", "Y": "hha4444", "Z": "v1248gv", ":": "0440440",
    " ": "0000000",
}  # fmt: skip


def lettered(text: str, colour: int, shadow: int, wide: int = 1, tall: int = 2) -> np.ndarray:
    """Each letter fills `wide` x `tall` tiles."""
    rows = [[int(row, 32) for row in _GLYPHS[letter]] + [0] for letter in text]
    bits = np.unpackbits((np.array(rows).T << 2).astype(np.uint8), axis=1)
    ink = bits.repeat(tall, 0).repeat(wide, 1) > 0
    ink |= np.roll(ink, 1, 1)
    return np.where(ink, colour, shadow * np.roll(ink, (1, 1), (0, 1))).astype(np.uint8)
