"""The contest's rules, the wrappers that all agents share, and a pool of emulator processes."""
