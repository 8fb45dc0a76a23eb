"""Looper's art, drawn by code and packed for the video chip."""
