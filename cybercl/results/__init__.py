"""From results to boards: ranks, intervals, health and the tables of suites."""
