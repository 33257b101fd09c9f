"""Recurrent PPO. ppo.py is the algorithm, and run.py is the loop round it."""
