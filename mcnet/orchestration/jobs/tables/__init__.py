"""The jobs that write a table for the whole study."""
