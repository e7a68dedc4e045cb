"""Visits in time, and the choice among the scans of each."""
