"""Making a stable-retro integration for a side-scroller, by experiments on save states."""
