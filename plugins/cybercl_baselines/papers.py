"""BibTeX entries of the papers that the methods come from."""

NEAREST = """@article{cover1967nearest,
  author = {Cover, Thomas M. and Hart, Peter E.},
  title = {Nearest Neighbor Pattern Classification},
  journal = {IEEE Transactions on Information Theory},
  year = {1967},
}"""

SVM = """@article{cortes1995support,
  author = {Cortes, Corinna and Vapnik, Vladimir},
  title = {Support-Vector Networks},
  journal = {Machine Learning},
  year = {1995},
}"""

EXTRA_TREES = """@article{geurts2006extremely,
  author = {Geurts, Pierre and Ernst, Damien and Wehenkel, Louis},
  title = {Extremely Randomized Trees},
  journal = {Machine Learning},
  year = {2006},
}"""

BOOSTING = """@article{friedman2001greedy,
  author = {Friedman, Jerome H.},
  title = {Greedy Function Approximation: A Gradient Boosting Machine},
  journal = {The Annals of Statistics},
  year = {2001},
}"""

CBRS = """@inproceedings{chrysakis2020online,
  author = {Chrysakis, Aristotelis and Moens, Marie-Francine},
  title = {Online Continual Learning from Imbalanced Data},
  booktitle = {International Conference on Machine Learning},
  year = {2020},
}"""

PSEUDO_LABELS = """@inproceedings{lee2013pseudo,
  author = {Lee, Dong-Hyun},
  title = {Pseudo-Label: The Simple and Efficient Semi-Supervised Learning Method for Deep
    Neural Networks},
  booktitle = {ICML Workshop on Challenges in Representation Learning},
  year = {2013},
}"""
