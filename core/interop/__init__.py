"""Models that were trained elsewhere, and boxscan as a scikit-learn estimator."""
