"""The eight methods as seven splits.

The two methods that depend most on what is at hand come first, and the rest divide what they leave.
"""

from mortaudit.inference.composition.tree import Tree

METHODS = (
    *("pesticide", "drugs", "other_poisoning"),
    *("hanging", "drowning", "firearm", "jumping", "other"),
)
POISONS = frozenset(METHODS[:3])
TREE = Tree(
    METHODS,
    (
        ("pesticide", "firearm hanging drugs other_poisoning jumping drowning other"),
        ("firearm", "hanging drugs other_poisoning jumping drowning other"),
        ("hanging", "drugs other_poisoning jumping drowning other"),
        ("drugs other_poisoning", "jumping drowning other"),
        ("drugs", "other_poisoning"),
        ("jumping", "drowning other"),
        ("drowning", "other"),
    ),
)
SPLITS = len(TREE.splits)
PESTICIDE_SPLIT = 0
POISON_SPLITS = (PESTICIDE_SPLIT, 3)
"""The splits that set poisoning against other methods."""
