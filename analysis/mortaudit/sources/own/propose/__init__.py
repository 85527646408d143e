"""Proposing a layout. Every guess is made here, and is checked or becomes a question."""
