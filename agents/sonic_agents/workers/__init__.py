"""One pool interface, "run these tasks and give me the results", and its three back ends."""
