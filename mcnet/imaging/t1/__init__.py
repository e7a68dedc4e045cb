"""The steps from one T1 to its volumes."""
