"""What a user's core or network must keep to, tried before any training."""
