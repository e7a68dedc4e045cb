"""The output folder: what is in it, what is up to date, and what must not be lost."""
