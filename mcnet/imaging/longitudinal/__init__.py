"""Change from a baseline T1 to a follow-up."""
