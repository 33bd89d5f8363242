"""Which edit owns each line of a text? Pure functions of content: no I/O, and no git."""
