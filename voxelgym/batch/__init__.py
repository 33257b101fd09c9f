"""N worlds on one backend: stepping, snapshots, and live views for scenes."""
