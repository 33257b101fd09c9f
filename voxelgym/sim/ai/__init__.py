"""What mobs decide. `goals.think` lists the parts in order."""
