"""The host's resources: usable CPU `cores` and free `memory`, within a container's limits, which `cgroups` finds."""
