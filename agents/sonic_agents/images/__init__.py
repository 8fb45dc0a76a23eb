"""Writing an agent as a Docker build context."""
