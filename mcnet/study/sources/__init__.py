"""A reader for each kind of input: datasets of scans, feature tables and diagnoses."""
