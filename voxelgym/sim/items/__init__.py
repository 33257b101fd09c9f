"""What players do with blocks and items."""
