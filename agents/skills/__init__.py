"""The toolkit that the scripted experts share: aiming, walking, finding paths, digging, crafting and fighting."""
