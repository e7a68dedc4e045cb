"""The feature folder: regional tables, time series and connectivity."""
