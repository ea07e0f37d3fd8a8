import re
from typing import NamedTuple


class Block(NamedTuple):
    language: str
    text: str


def blocks_in(page):
    return [Block(*found) for found in re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text(), re.M | re.S)]
