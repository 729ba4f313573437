"""Finding each row's nearest rows."""
