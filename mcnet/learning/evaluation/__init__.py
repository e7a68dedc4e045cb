"""Cross-validation by participant, calibration and metrics."""
