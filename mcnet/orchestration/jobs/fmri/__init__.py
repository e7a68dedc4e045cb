"""The jobs that lead from a BOLD run to its connectivity."""
