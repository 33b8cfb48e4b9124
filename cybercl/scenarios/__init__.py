"""From a dataset and a recipe to a frozen scenario."""
