"""DIAYN and DADS: skills that are learnt with no reward from the game."""
