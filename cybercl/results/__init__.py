"""From results to boards and submissions."""
