"""Operands, verification and timing."""
