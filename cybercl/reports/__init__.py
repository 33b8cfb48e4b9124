"""Boards and shift maps as tables, pictures and pages."""
