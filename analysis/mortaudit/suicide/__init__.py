"""The world's mix of suicide methods."""
