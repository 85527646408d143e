"""A user's own deaths, in any ordinary layout, read into the deaths table.

``files`` opens the source and ``columns`` finds its table. ``cells`` makes an entry of each count,
``entries`` reads their labels, ``totals`` makes them add up, and ``assemble`` writes the table.
``reader`` runs these in order.
"""
