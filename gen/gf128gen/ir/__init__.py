"""The limb IR: operations on machine words, with no registers and no instruction set."""
