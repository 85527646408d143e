"""Downloads, readers, the store and the bundled reference tables."""
