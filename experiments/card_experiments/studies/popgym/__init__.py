"""Our agents on POPGym's own three Concentration environments, unmodified and without masks."""
