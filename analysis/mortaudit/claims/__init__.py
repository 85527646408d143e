"""Any extrapolated count: its recipe, its checks and its re-estimate."""
