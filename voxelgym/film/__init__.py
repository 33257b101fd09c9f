"""Pictures of worlds for people. They are drawn from copies, so that they can never change a trajectory."""
