"""From a frozen scenario to shift maps."""
