"""Files made from frames."""
