"""Translates one rule at a time to LLVM IR, with numba. No other package imports numba."""
