"""MB-MPO: an ensemble of models, and MAML with each model as a task."""
