"""Reading tables as users save them, and reading and writing our own."""
