"""Rainbow (Hessel et al. 2018). With its parts switched off, it is DQN."""
