"""Reads and checks task files. docs/task-files.md describes the format."""
