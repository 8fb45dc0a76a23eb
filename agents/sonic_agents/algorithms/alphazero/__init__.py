"""AlphaZero for one player, with the emulator as its model."""
