"""Submitting results to the leaderboard, and verifying them."""
