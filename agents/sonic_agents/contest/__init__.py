"""The contest: its referee, what a contestant sees, and gym-remote's client and server."""
