"""A3C: actor-critics on workers, whose gradients are applied as they arrive."""
