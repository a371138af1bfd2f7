"""The models: activations, the network graph, its designs, and the power sum."""
