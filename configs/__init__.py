"""The training presets, one TOML file each."""
