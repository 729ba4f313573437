"""How unlike two rows are, exactly and in float64, under each metric."""
