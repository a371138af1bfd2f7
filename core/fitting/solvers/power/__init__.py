"""The solver for a power sum, whose exponents are learned."""
