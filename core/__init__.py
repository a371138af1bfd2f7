"""The boxscan engine. It never draws a widget."""

if __name__ != "boxscan.core":
    # A second copy would have classes of its own, which the first copy wouldn't recognize.
    raise ImportError(f"Import the engine as boxscan.core, not as {__name__}.")
