"""The emulator pool behind the vector interfaces of Gymnasium and stable-baselines3."""
