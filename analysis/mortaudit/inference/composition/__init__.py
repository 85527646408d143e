"""How events divide among categories in each of many units, some of which were never observed.

A ``Tree`` makes the categories into two-way splits. ``sites`` turns counts into Gaussian evidence
on each split's log-odds, and ``observations`` reduces any number of records to one figure for each
unit. ``regression`` is one split's model, ``sizes`` fits it, and ``model`` puts the splits
together. ``readable`` states the same model in PyMC.
"""
