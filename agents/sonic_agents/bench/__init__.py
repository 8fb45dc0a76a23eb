"""The speed benchmark, and the baseline that it compares with."""
