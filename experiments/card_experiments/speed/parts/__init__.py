"""What `card-envs speed` can measure."""
