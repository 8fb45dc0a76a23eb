"""CERL (Khadka et al. 2019): a population and several Q-learners, around one replay buffer."""
