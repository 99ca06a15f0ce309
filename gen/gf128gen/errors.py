"""The errors that users meet. Each message names the cause and the way out."""


class Gf128Error(Exception):
    """Bad input or a missing tool. The command line prints the message and exits with 2."""


class DesignError(Gf128Error):
    """A design breaks a rule of the DSL, or asks for something that the chip lacks."""
