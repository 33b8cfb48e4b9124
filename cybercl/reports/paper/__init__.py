"""The tables, figures and LaTeX of a paper on one strategy."""
