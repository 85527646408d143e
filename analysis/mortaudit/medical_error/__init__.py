"""A case study: two routes to the preventable deaths in US hospitals."""
