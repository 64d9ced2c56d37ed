"""A model's profile: what it is good and bad at, beside other models that had the same budget."""
