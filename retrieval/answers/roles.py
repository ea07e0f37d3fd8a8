"""A query's parts. Each is a role, perhaps with an element of the schema and an anchor in the text."""

from enum import IntEnum, auto


class Role(IntEnum):
    NONE = 0
    # Where a set starts.
    TYPE = auto()
    TARGETS = auto()
    NAMED = auto()
    COMPARED = auto()
    ABOVE_AVERAGE = auto()
    BELOW_AVERAGE = auto()
    # How a value or a count is compared.
    EQUAL = auto()
    MORE = auto()
    LESS = auto()
    AT_LEAST = auto()
    AT_MOST = auto()
    BETWEEN = auto()
    # From one set to another.
    FROM_NAME = auto()
    ONWARD = auto()
    BACK = auto()
    GREATEST = auto()
    LEAST = auto()
    MOST = auto()
    FEWEST = auto()
    COUNTED = auto()
    NOT = auto()
    AND = auto()
    AND_ALIKE = auto()  # Two conditions on one relation.
    IS = auto()  # One side is a name.
    OR = auto()
    # What is asked for.
    ASK = auto()
    ASK_OF_NAME = auto()
    ASK_BACK = auto()
    LIST = auto()
    COUNT = auto()
    COUNT_OF = auto()
    SUM = auto()
    AVERAGE = auto()
    MAXIMUM = auto()
    MINIMUM = auto()
    WHETHER = auto()
    # What came of it, which accounts for no word.
    NOTHING = auto()
    ONE = auto()
    FEW = auto()
    MANY = auto()
    EMPTY_SET = auto()
    NO_CHANGE = auto()


Part = tuple[int, int, int]  # The role, the element, and the anchor or NO_ID.
