"""Instructions on virtual registers, and the passes that turn them into machine code."""
