"""Ask-and-tell searches over a vector of weights. They know nothing of networks or games."""
