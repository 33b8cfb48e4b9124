"""Scores of how attacks rank against benign rows, whatever the threshold."""

from cybercl import Outcome


def roc_auc(outcome: Outcome) -> float:
    """The chance that an attack scores above a benign row. A tie counts half."""
    attacks, benign = outcome.sorted_scores
    doubled = benign.searchsorted(attacks, "left") + benign.searchsorted(attacks, "right")
    return int(doubled.sum()) / (2 * len(attacks) * len(benign))


def pr_auc(outcome: Outcome) -> float:
    """The mean, over attacks, of the precision with the threshold at that attack's score."""
    attacks, benign = outcome.sorted_scores
    caught = len(attacks) - attacks.searchsorted(attacks)
    false_alarms = len(benign) - benign.searchsorted(attacks)
    return float((caught / (caught + false_alarms)).sum()) / len(attacks)


def detection_at_1_fpr(outcome: Outcome) -> float:
    """The best detection rate of any threshold that flags at most 1% of the benign rows."""
    attacks, benign = outcome.sorted_scores
    highest_passed = benign[-1 - len(benign) // 100]
    return (len(attacks) - int(attacks.searchsorted(highest_passed, "right"))) / len(attacks)
