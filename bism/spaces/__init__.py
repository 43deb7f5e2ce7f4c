"""Named variables with many values, and how their points lie in packed strings."""

from bism.spaces.kinds import Array, Choice, Ordered, Subset
from bism.spaces.space import Space, SpaceLike, as_space, integers

__all__ = ["Array", "Choice", "Ordered", "Space", "SpaceLike", "Subset", "as_space", "integers"]
