"""What a player has that a mob has not: hunger, armour, experience, sleep and respawning."""
