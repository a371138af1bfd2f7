"""Work in progress: undo history, autosave and background fits."""
