"""Choosing a move, by value iteration over the places where the hero can stand."""
