"""A user's own table, read in three steps.

1. ``sources.grid`` gives cells, and ``table`` names their columns.
2. A ``layout`` says how to read them. ``proposal`` completes it, or asks.
3. ``cells``, ``axes``, ``totals`` and ``assemble`` follow the layout to the deaths table.

``reader`` runs the three, and ``labels``, ``age_labels`` and ``cause_labels`` read single cells.
"""
