"""The live network diagram, with its player and loss curve."""
