"""From a frozen scenario and a strategy to a result."""
