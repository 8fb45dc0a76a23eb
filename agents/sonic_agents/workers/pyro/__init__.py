"""Workers on other machines, over Pyro5."""
