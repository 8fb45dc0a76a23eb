"""Numbers that are spread over several bytes, found by the carry from one byte to the next."""

import collections
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sonic_agents.games.rig import Rig, changes
from sonic_agents.integrate.clips import Clip, read_all
from sonic_agents.integrate.formulas import Term

_MOST_BYTES = 4
_SAMPLED_CARRIES = 40
_LEAST_ODD_CARRIES = 3  # At a base other than 256.
_SAMPLED_CLIPS = 24
_SIGNED_RANGE = 1 << 16  # Pixels. No level is half as long, so the top bit must be a sign.


class Counter(NamedTuple):
    """Its bytes, from the lowest up. Each counts to its base, and `scale` is pixels for a unit."""

    indices: tuple[int, ...]
    bases: tuple[int, ...]
    scale: float = 1.0

    @property
    def range(self) -> int:
        return math.prod(self.bases)

    @property
    def units(self) -> np.ndarray:
        """What each byte is worth."""
        return np.cumprod([1, *self.bases[:-1]])

    def values(self, clips: Sequence[Clip]) -> np.ndarray:
        """(clips, rows), in its own units."""
        values: np.ndarray = read_all(clips, self.indices).astype(np.int64) @ self.units
        return values

    def steps(self, clips: Sequence[Clip]) -> np.ndarray:
        """(clips, frames), in pixels. An overflow is no step."""
        return self.wrapped(np.diff(self.values(clips))) * self.scale

    def wrapped(self, change: np.ndarray) -> np.ndarray:
        return (change + self.range // 2) % self.range - self.range // 2

    def now(self, rig: Rig) -> int:
        return int(rig.ram()[list(self.indices)] @ self.units)

    def add(self, rig: Rig, pixels: float) -> None:
        value = (self.now(rig) + round(pixels / self.scale)) % self.range
        for index, unit, base in zip(self.indices, self.units, self.bases, strict=True):
            rig.poke(index, value // unit % base)

    def without_fractions(self) -> "Counter":
        """Less any bytes that hold only parts of a pixel."""
        indices, bases, scale = self
        if len(indices) > 1 and abs(scale) * bases[0] <= 1:
            return Counter(indices[1:], bases[1:], scale * bases[0]).without_fractions()
        return self

    def stride(self, rig: Rig) -> int | None:
        """1 if it is one little-endian number, and -1 if it is one big-endian number."""
        gaps = set(np.diff(rig.addresses[list(self.indices)]).tolist())
        return gaps.pop() if gaps in ({1}, {-1}) and set(self.bases) == {256} else None

    def terms(self, rig: Rig, clips: Sequence[Clip]) -> list[Term]:
        addresses, values = rig.addresses[list(self.indices)].tolist(), self.values(clips)
        crosses_zero = len(addresses) > 1 and (np.abs(np.diff(values)) > 0.9 * self.range).any()
        sign = "i" if crosses_zero or self.range * abs(self.scale) >= _SIGNED_RANGE else "u"
        if stride := self.stride(rig):
            kind = f"{'<' if stride > 0 else '>'}{sign}{len(addresses)}"
            return [Term(min(addresses), kind, self.scale)]
        kinds = ["|u1"] * (len(addresses) - 1) + [f"|{sign}1"]
        weights = (self.units * self.scale).tolist()
        return [Term(*term) for term in zip(addresses, kinds, weights, strict=True)]


def counter_from(index: int, clips: Sequence[Clip], addresses: np.ndarray) -> Counter:
    """A byte, with all those that it is seen to carry into."""
    counter = Counter((index,), (256,))
    while len(counter.indices) < _MOST_BYTES and (longer := _carried(counter, clips, addresses)):
        counter = longer
    return counter


def refined(counter: Counter, clips: Sequence[Clip]) -> Counter:
    """A count of tiles or screens, with the byte that counts within one, if there is such."""
    if abs(counter.scale) <= 1:
        return counter
    busy = [clips[n] for n in np.argsort(-np.abs(counter.steps(clips)).sum(1))[:_SAMPLED_CLIPS]]
    seen = collections.Counter(np.concatenate([clip.moving for clip in busy]).tolist())
    rivals = [index for index, count in seen.items() if count >= 0.8 * len(busy)]
    if not rivals:
        return counter
    coarse, fine = counter.wrapped(np.diff(counter.values(busy)))[..., None], read_all(busy, rivals)
    bases = 2 ** np.ceil(np.log2(fine.max((0, 1)) + 1.0))
    steps = coarse + np.diff(fine / bases, axis=1)
    roughnesses = np.abs(np.diff(steps, axis=1)).mean((0, 1))
    best = int(roughnesses.argmin())
    if roughnesses[best] > 0.6 * np.abs(np.diff(coarse, axis=1)).mean():
        return counter
    base = int(bases[best])
    return Counter((rivals[best], *counter.indices), (base, *counter.bases), counter.scale / base)


def _carried(counter: Counter, clips: Sequence[Clip], addresses: np.ndarray) -> Counter | None:
    top = read_all(clips, counter.indices[-1:])[..., 0].astype(int)
    least_base = int(top.max()) + 1  # As in a game that counts 16 tiles to a screen.
    for base in dict.fromkeys([256, 1 << (least_base - 1).bit_length(), least_base]):
        raw = np.diff(top)
        carries = (raw < -base / 2).astype(int) - (raw > base / 2)
        if len(counter.indices) > 1:  # A high byte moves by one, and a new life makes it leap.
            carries *= np.abs(raw) == base - 1
        if base < 8 or np.count_nonzero(carries) < (1 if base == 256 else _LEAST_ODD_CARRIES):
            continue
        votes = np.zeros(len(addresses), int)
        moments = np.argwhere(carries)
        sample = moments[:: -(-len(moments) // _SAMPLED_CARRIES)]
        for number, frame in sample:
            step = changes(clips[number].values[frame : frame + 2])[0]
            votes[clips[number].moving[step == carries[number, frame]]] += 1
        votes[list(counter.indices)] = 0
        rivals = np.flatnonzero(votes >= max(0.6 * len(sample), 0.9 * votes.max()))
        if not len(rivals := _without_other_signs(rivals, counter, clips, addresses)):
            continue
        carries = carries.astype(np.int16)
        steps = np.diff(read_all(clips, rivals).astype(np.int16), axis=1)
        # A small byte's own overflow is a carry too.
        is_wrong = (steps != carries[..., None]) & ~(carries[..., None] * steps <= -7)
        misses = is_wrong.sum((0, 1))
        distances = np.abs(addresses[rivals] - addresses[counter.indices[-1]])
        best = np.lexsort((distances, misses))[0]
        if misses[best] <= len(moments) / 2:
            return Counter((*counter.indices, int(rivals[best])), (*counter.bases[:-1], base, 256))
    return None


def _without_other_signs(
    rivals: np.ndarray, counter: Counter, clips: Sequence[Clip], addresses: np.ndarray
) -> np.ndarray:
    """When a number crosses zero, the high bytes of all its copies seem to take its carry.

    So a byte that is only ever 0 or 255 must lie where the counter's next byte would.
    """
    if len(counter.indices) == 1:
        return rivals
    below, top = addresses[list(counter.indices[-2:])]
    is_sign = np.isin(read_all(clips, rivals), (0, 255)).all((0, 1))
    kept: np.ndarray = rivals[~is_sign | (addresses[rivals] == top + (top - below))]
    return kept
