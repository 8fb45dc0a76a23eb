"""Encoders, their weights as arrays, and the device, precision and threads that run them."""
