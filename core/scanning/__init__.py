"""The CT scan: row sweep, contours, and the interval proof."""
