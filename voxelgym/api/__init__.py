"""The Gymnasium classes, and the registry of tasks."""
