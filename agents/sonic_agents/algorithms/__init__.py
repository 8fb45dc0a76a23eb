"""The agents, in a folder each. Many build on `sonic_agents.ppo`."""
