"""A split as data: its pattern, compiled to a table with a row a state and a column a class.

A kernel starts at `START`, and takes `table[state + class]` for each character and then for `END`.
The entry holds the next state, and says what happens before that character:

- `ENDS`: a word ends, and the character begins the next.
- `MAY_END`: a word ends here unless a longer one is found. Remember the place.
- `RETREATS`: none was found. The word ends at the place last remembered: go on from there.

A state is the list of all the ways in which a backtracking matcher could still go on, in the order
in which it would try them. So both find the same words.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from warppiece.reference.bpe.patterns import compile_pattern

from .characters import CLASSES, CONTINUATION, END, EXAMPLES, ISOLATED

START = 0
ENDS, MAY_END, RETREATS = 1, 2, 4
STATE_MASK = 0xFFFF & -CLASSES
MOST_STATES = 32

_ITEM = re.compile(r"\(\?(?:i?:|!)|\[.+?\]|\\p\{\w+\}|\\.|(?:[?*+]|\{1,3\})\+?|.")
_ENDINGS = frozenset((END, ISOLATED))


@dataclass(eq=False)
class _Node:
    """A place in a pattern. With no `ways` on from it, it is the end of a match."""

    ways: tuple["_Node", ...] = ()
    """In the order in which they are tried."""
    classes: frozenset[int] = frozenset(range(CLASSES))
    """The next character must be of one of them."""
    takes: bool = False
    """Whether the character is used up, or only looked at."""


_State = tuple[_Node, ...]
_Part = Callable[[_Node], _Node]
"""Makes the nodes of a part of a pattern, given what follows it."""


@cache
def build_automaton(pattern: str) -> NDArray[np.uint16]:
    matched = _Node()
    first = _choice(_ITEM.findall(pattern), ignore_case=False)(matched)
    states: list[_State] = [(first,)]
    table = np.zeros((MOST_STATES, CLASSES), np.uint16)

    def row_of(state: _State) -> int:
        if state not in states:
            states.append(state)
        return states.index(state) * CLASSES

    def begun_with(kind: int) -> _State:
        return _step(states[0], kind)[0] if kind in EXAMPLES else (matched,)

    for number, state in enumerate(states):
        table[number, CONTINUATION] = number * CLASSES
        for kind in (*_ENDINGS, *EXAMPLES):
            onward, has_matched = _step(state, kind) if number else (begun_with(kind), False)
            if onward:
                table[number, kind] = row_of(onward) | MAY_END * has_matched
            else:
                table[number, kind] = row_of(begun_with(kind)) | ENDS if has_matched else RETREATS
    return table


def sure_ends(table: NDArray[np.uint16]) -> NDArray[np.bool_]:
    """For each left and right class, whether the text may as well end between the two."""
    outcomes = table & (ENDS | RETREATS)
    is_as_at_end = outcomes == outcomes[:, [END]]
    sure = np.zeros((CLASSES, CLASSES), np.bool_)
    kinds = [ISOLATED, *EXAMPLES]
    for left in kinds:
        states = np.setdiff1d(table[:, left] // CLASSES, [START])
        sure[left, kinds] = is_as_at_end[states].all(axis=0)[kinds]
    return sure


def _step(state: _State, kind: int) -> tuple[_State, bool]:
    """The state after a character, and whether a match ends before it."""
    onward: dict[_Node, None] = {}
    for node in _reach(state, kind):
        if not node.ways:
            return tuple(onward), True  # the later ways would never be tried
        onward[node.ways[0]] = None
    return tuple(onward), False


def _reach(nodes: _State, kind: int) -> Iterator[_Node]:
    """Those that take this character or end a match."""
    for node in nodes:
        if kind in node.classes:
            yield from [node] if node.takes or not node.ways else _reach(node.ways, kind)


def _choice(items: list[str], ignore_case: bool) -> _Part:
    """Uses up `items` through the next unmatched parenthesis."""
    branches: list[list[_Part]] = [[]]
    while items and (item := items.pop(0)) != ")":
        if item == "|":
            branches.append([])
        elif item[0] in "?*+{":
            branches[-1][-1] = _repeated(branches[-1][-1], item)
        else:
            branches[-1].append(_atom(item, items, ignore_case))

    def chain(parts: list[_Part], after: _Node) -> _Node:
        return parts[0](chain(parts[1:], after)) if parts else after

    return lambda after: _Node(tuple(chain(parts, after) for parts in branches))


def _atom(item: str, items: list[str], ignore_case: bool) -> _Part:
    if item in ("(?:", "(?i:"):
        return _choice(items, ignore_case=item == "(?i:")
    if item == "(?!":
        forbidden, _ = items.pop(0), items.pop(0)
        allowed = _Node.classes - _classes_of(forbidden)
        return lambda after: _Node((after,), allowed)
    if item == "$":
        return lambda after: _Node((after,), _ENDINGS)
    classes = _classes_of(f"(?i:{item})" if ignore_case else item)
    return lambda after: _Node((after,), classes, takes=True)


def _repeated(part: _Part, quantifier: str) -> _Part:
    """In the patterns that are accepted, a possessive one matches the same as a greedy one."""

    def optional(after: _Node) -> _Node:
        return _Node((part(after), after))

    def loop(after: _Node) -> _Node:
        again = _Node()
        again.ways = part(again), after
        return again

    def one_to_three(after: _Node) -> _Node:
        return part(_Node((part(optional(after)), after)))

    forms = {"?": optional, "*": loop, "+": lambda after: loop(after).ways[0], "{": one_to_three}
    return forms[quantifier[0]]


@cache
def _classes_of(item: str) -> frozenset[int]:
    return frozenset(kind for kind, char in EXAMPLES.items() if compile_pattern(item).match(char))
