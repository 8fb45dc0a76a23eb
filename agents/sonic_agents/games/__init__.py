"""Games and their ROMs: the catalogue, the ROM store, level lists and the emulator."""
