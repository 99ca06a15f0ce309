"""The explorer: searches a space of designs, and reports the best."""
