"""Tools for the authors of plugins: a package to start from, and checks of a strategy."""
