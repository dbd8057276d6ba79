"""A screen folder: its settings, plate maps, wells and decisions."""
