"""What blocks do by themselves: flowing, falling, burning, growing, powering, smelting."""
