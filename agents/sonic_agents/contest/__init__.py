"""The contest: its referee, what a contestant sees, gym-remote and the evaluator."""
