"""Everything that a kernel reads or writes, declared once. Allocation, snapshots and hashes derive from this."""
