"""The search for counterexamples. It is not trusted: all that it finds is replayed on concrete values."""
