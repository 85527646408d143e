"""How events divide among categories in each of many units, some of which were never observed.

A ``Tree`` makes the categories into two-way splits. ``sites`` turns counts into Gaussian evidence
on each split's log-odds, ``regression`` fits one split, and ``model`` puts them together.
``readable`` states the same model in PyMC.
"""
