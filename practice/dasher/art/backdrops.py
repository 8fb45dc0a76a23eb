"""Each zone's backdrop: 256 pixels square, repeating sideways. Colours 1 to 4 are the sky."""

from practice.canvas import Canvas


def _sky() -> Canvas:
    art = Canvas(256, 256)
    dithered = art.y + 4 * ((art.x + art.y) % 2)
    art.pixels[:] = 1 + (dithered // 40).clip(max=3)
    return art


def _stars(art: Canvas, colour: int) -> None:
    art.fill((art.noise(1, 8) < 5) & (art.x % 8 == 3) & (art.y % 8 == 4) & (art.y < 100), colour)


def meadow() -> Canvas:
    art = _sky()
    for x, y in ((48, 48), (144, 80), (208, 32)):
        cloud = (
            art.oval(x, y, 16, 13) | art.oval(x - 18, y + 5, 13, 8) | art.oval(x + 20, y + 4, 15, 9)
        )
        art.fill(cloud & (art.y < y + 10), 5)
    art.fill(art.y > 128 + art.wave(256, 18) + art.wave(64, 4), 6)
    art.fill(art.y > 156 + art.wave(128, 12, 40), 7)
    art.fill(art.y > 192 - abs(art.wave(64, 12)), 8)
    return art


def dune() -> Canvas:
    art = _sky()
    art.fill(art.oval(192, 56, 24), 5)
    for x, y in ((144, 112), (64, 72)):
        pyramid = art.peak(x, y, 1, 1)
        art.fill(pyramid, 6)
        art.fill(pyramid & ((x - art.x) % 256 < 128) & (art.y % 8 > 0), 7)
    art.fill(art.y > 160 + art.wave(128, 8), 8)
    art.fill(art.y > 192 + art.wave(256, 12, 90), 6)
    return art


def cavern() -> Canvas:
    art = _sky()
    waist = (art.y - 120) ** 2 // 400
    art.fill(abs(art.x % 128 - 64) < 9 + waist, 5)
    art.fill(art.y < 64 - abs(art.x % 32 - 16) * 3 + art.wave(128, 16), 6)
    art.fill(art.y > 164 + abs(art.x % 64 - 32) * 2 + art.wave(256, 16), 6)
    art.fill((art.noise(2, 8) < 3) & (abs(art.x % 8 - 4) + abs(art.y % 8 - 4) < 3), 7)
    return art


def foundry() -> Canvas:
    art = _sky()
    for x, top in ((24, 48), (72, 80), (176, 32)):
        art.fill(art.box(x, top, 16, 256) | art.box(x - 3, top, 22, 6), 5)
        art.fill(art.box(x, top + 16, 16, 5), 7)
    art.fill(art.y > 144 - art.x % 32 * 3 // 4, 5)
    art.fill((art.x % 16 < 10) & (art.y // 8 == 20), 8)
    lattice = ((art.x + art.y) % 32 < 3) | ((art.x - art.y) % 32 < 3)
    art.fill(art.box(0, 88, 256, 19) & (lattice | (art.y < 91) | (art.y > 103)), 6)
    art.fill(art.x % 128 // 8 == 14, 6)
    return art


def glacier() -> Canvas:
    art = _sky()
    _stars(art, 5)
    ribbon = art.y - 36 - art.wave(128, 10)
    art.fill((ribbon > 0) & (ribbon < 24) & (art.x % 4 < ribbon // 6 + 1), 8)
    for x, y in ((200, 96), (128, 112), (56, 80)):
        mountain = art.peak(x, y, 3, 2)
        art.fill(mountain, 6)
        art.fill(mountain & ((x - art.x) % 256 < 128), 7)
        art.fill(mountain & (art.y < y + 22 + abs(art.x % 12 - 6)), 5)
    art.fill(art.y > 180 + abs(art.x % 16 - 8) * 3, 2)
    return art


def skyline() -> Canvas:
    art = _sky()
    _stars(art, 5)
    art.fill(art.oval(72, 44, 16) & ~art.oval(80, 40, 14), 5)
    for column, top in enumerate((104, 128, 88, 120, 136, 96, 72, 128)):
        art.fill(art.box(32 * column, top, 24, 256), 6)
    for column, top in enumerate((152, 120, 168, 136)):
        left = 64 * column + 8
        art.fill(art.box(left, top, 48, 256) | art.box(left + 10, top - 16, 2, 16), 7)
        windows = (art.x % 8 // 2 % 3 > 0) & (art.y % 8 < 4) & (art.noise(3, 8) < 45)
        art.fill(art.box(left, top + 8, 48, 256) & windows, 8)
    return art
