"""Every texture and skin, painted by code."""
