"""What the machine offers this process: its cores and its memory, within the limits of a container."""
