"""DreamerV3: a world model, and an actor and critic that learn inside it."""
