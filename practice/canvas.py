"""Drawing with palette indices. Index 0 is transparent."""

import numpy as np

Palette = list[str]  # Each colour is three digits from 0 to 7: red, green, blue.


class Canvas:
    """Shapes are masks over `x` and `y`, in whole numbers so that every machine draws the same."""

    def __init__(self, width: int, height: int) -> None:
        self.y, self.x = np.indices((height, width))
        self.pixels = np.zeros((height, width), np.uint8)

    def fill(self, mask: np.ndarray, colour: int) -> None:
        self.pixels[mask] = colour

    def box(self, left: int, top: int, width: int, height: int) -> np.ndarray:
        return (
            (self.x >= left) & (self.x < left + width) & (self.y >= top) & (self.y < top + height)
        )

    def oval(self, x: int, y: int, width: int, height: int | None = None) -> np.ndarray:
        """Centred on the top left corner of pixel (x, y), with these radii."""
        height = height or width
        across, down = 2 * (self.x - x) + 1, 2 * (self.y - y) + 1
        return (across * height) ** 2 + (down * width) ** 2 <= (2 * width * height) ** 2

    def stroke(self, start: tuple[int, int], end: tuple[int, int], radius: int) -> np.ndarray:
        points = [
            [a + (b - a) * i // 16 for a, b in zip(start, end, strict=True)] for i in range(17)
        ]
        return np.logical_or.reduce([self.oval(x, y, radius) for x, y in points])

    def peak(self, x: int, y: int, rise: int, run: int) -> np.ndarray:
        """Everything under a summit at (x, y). It wraps around the canvas's sides."""
        width = self.pixels.shape[1]
        across = np.abs((self.x - x + width // 2) % width - width // 2)
        return (self.y - y) * run >= across * rise

    def wave(self, period: int, height: int, shift: int = 0) -> np.ndarray:
        """A smooth wave along x, from -height to height, made of parabolas."""
        half = period // 2
        along = (self.x + shift) % period
        arch = 4 * height * (along % half) * (half - along % half) // half**2
        return np.where(along < half, arch, -arch)

    def noise(self, salt: int, size: int = 1) -> np.ndarray:
        """From 0 to 99, the same within each square of `size` pixels."""
        mixed = (self.x // size * 7349 + self.y // size * 9157 + salt * 5741) % 32749
        return (mixed * mixed % 32749 * mixed) % 32749 % 100

    def outline(self, colour: int) -> None:
        drawn = np.pad(self.pixels > 0, 1)
        beside = drawn[:-2, 1:-1] | drawn[2:, 1:-1] | drawn[1:-1, :-2] | drawn[1:-1, 2:]
        self.fill(beside & (self.pixels == 0), colour)
