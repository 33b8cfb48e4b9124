"""Help for plugin authors: a starting package and conformance checks."""
