"""Pictures and videos for people. They are drawn from copies of worlds, so they can never change a trajectory."""
