"""The methods that a main model is compared with, and their table."""
