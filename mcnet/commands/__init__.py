"""What users call: `mcnet check`, `mcnet predict`, and the functions for notebooks."""
