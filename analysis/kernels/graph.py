"""Symbols: numbers that record the arithmetic done on them. Equal expressions are one object."""

import math
import operator
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from functools import reduce
from typing import Any, NoReturn

COMPARISONS = ("lt", "le", "eq", "ne")
_FOLDS: dict[str, Callable[..., Any]] = {
    **{name: getattr(operator, name) for name in ("add", "sub", "mul", "neg", "abs", *COMPARISONS)},
    "reciprocal": lambda x: 1 / x,
    "exp": math.exp,
    "log": math.log,
    "sqrt": math.sqrt,
    "min": min,
    "max": max,
}
# Set while tracing: says which way the `if` on a symbol goes in this pass.
decide: ContextVar[Callable[[Symbol], bool]] = ContextVar("decide")
# Set while tracing: how many whole values, from 0, each field of a trial can take.
value_counts: ContextVar[dict[Symbol, int]] = ContextVar("value_counts")
_interned: dict[tuple[Any, ...], Symbol] = {}


def _binary(op: str, *, swapped: bool = False) -> Callable[[Symbol, Any], Symbol]:
    return lambda self, other: apply(op, other, self) if swapped else apply(op, self, other)


def _unary(op: str) -> Callable[[Symbol], Symbol]:
    return lambda self: apply(op, self)


class Symbol:
    __slots__ = ("args", "op", "payload")

    def __init__(self, op: str, args: tuple[Symbol, ...], payload: Any) -> None:
        self.op, self.args, self.payload = op, args, payload

    __hash__ = object.__hash__
    __add__, __radd__ = _binary("add"), _binary("add", swapped=True)
    __sub__, __rsub__ = _binary("sub"), _binary("sub", swapped=True)
    __mul__, __rmul__ = _binary("mul"), _binary("mul", swapped=True)
    __lt__, __gt__ = _binary("lt"), _binary("lt", swapped=True)
    __le__, __ge__ = _binary("le"), _binary("le", swapped=True)
    __eq__, __ne__ = _binary("eq"), _binary("ne")  # type: ignore[assignment]
    __neg__, __abs__ = _unary("neg"), _unary("abs")
    # NumPy's functions look for methods of these names.
    exp, log, sqrt = _unary("exp"), _unary("log"), _unary("sqrt")

    def __pos__(self) -> Symbol:
        return self

    def __truediv__(self, other: Any) -> Symbol:
        return self * apply("reciprocal", other)

    def __rtruediv__(self, other: Any) -> Symbol:
        return other * apply("reciprocal", self)

    def __pow__(self, other: Any) -> Symbol:
        power = lift(other)
        if power.op == "constant" and power.payload in range(-8, 9):
            product = reduce(operator.mul, [self] * abs(int(power.payload)), ONE)
            return product if power.payload >= 0 else 1 / product
        # A base of zero has no logarithm, yet learners' values often start there.
        return select(self == 0, 0, (power * self.log()).exp())

    def __rpow__(self, other: Any) -> Symbol:
        return lift(other) ** self

    def tanh(self) -> Symbol:
        return 1 - 2 / ((2 * self).exp() + 1)

    def log1p(self) -> Symbol:
        return (1 + self).log()

    def __bool__(self) -> bool:
        if self.op == "constant":
            return bool(self.payload)
        return decide.get()(self if self.op in COMPARISONS else self != 0)

    def __index__(self) -> int:
        """Tries each value in turn, so that any list can be indexed by the choice, the cue or a test."""
        count = 2 if self.op in COMPARISONS else value_counts.get().get(self)
        if count is None:
            raise TypeError("only a list of numbers that was set in `start` can be indexed by this")
        return next((value for value in range(count - 1) if self == value), count - 1)

    def __float__(self) -> NoReturn:
        raise TypeError(
            "this function cannot be compiled. A model may use + - * / **, comparisons, `if`, abs, min, max, "
            "sum, and math's exp, log, log1p, sqrt and tanh, on numbers and plain lists"
        )

    __int__ = __float__

    def __repr__(self) -> str:
        return f"<{self.op} {self.payload if not self.args else ''}>"


def _intern(op: str, args: tuple[Symbol, ...] = (), payload: Any = None) -> Symbol:
    return _interned.setdefault((op, payload, *map(id, args)), Symbol(op, args, payload))


def leaf(kind: str, key: Any) -> Symbol:
    """An input: a `parameter`, a `field` of the trial, or `state` carried from the trial before."""
    return _intern(kind, payload=key)


def lift(value: Any) -> Symbol:
    if isinstance(value, Symbol):
        return value
    if isinstance(value, str) or not hasattr(value, "__float__"):
        raise TypeError(f"a number is needed here, not a {type(value).__name__}")
    return _intern("constant", payload=float(value))


ZERO, ONE = lift(0), lift(1)


def _simplify(op: str, a: Symbol, b: Symbol) -> Symbol | None:
    if op == "add":
        return b if a is ZERO else a if b is ZERO else None
    if op == "sub":
        return a if b is ZERO else -b if a is ZERO else None
    if op == "mul":
        if a is ZERO or b is ZERO:
            return ZERO
        if a is ONE or b is ONE:
            return b if a is ONE else a
        if a.op in COMPARISONS or b.op in COMPARISONS:
            return select(a, b, 0) if a.op in COMPARISONS else select(b, a, 0)
    if op == "neg" and a.op == "neg":
        return a.args[0]
    if op == "reciprocal":
        if a.op == "reciprocal":
            return a.args[0]
        # x / (y / z) needs no division by z, which is the slowest step of a trial.
        if a.op == "mul" and a.args[1].op == "reciprocal":
            return a.args[1].args[0] / a.args[0]
    return None


def apply(op: str, *operands: Any) -> Symbol:
    args = tuple(map(lift, operands))
    if op == "select":
        return select(*args)
    if all(arg.op == "constant" for arg in args):
        return lift(_FOLDS[op](*(arg.payload for arg in args)))
    simpler = _simplify(op, args[0], args[-1])
    return _intern(op, args) if simpler is None else simpler


def select(condition: Symbol, when_true: Any, when_false: Any) -> Symbol:
    yes, no = lift(when_true), lift(when_false)
    if condition.op == "constant":
        return yes if condition.payload else no
    if yes is no:
        return yes
    return _intern("select", (condition, yes, no))


def in_order(roots: Iterable[Symbol]) -> list[Symbol]:
    """Every symbol that the roots depend on, each after its arguments."""
    ordered: dict[Symbol, None] = {}
    pending = [(root, False) for root in reversed(list(roots))]
    while pending:
        symbol, ready = pending.pop()
        if ready:
            ordered[symbol] = None
        elif symbol not in ordered:
            pending += [(symbol, True), *((arg, False) for arg in reversed(symbol.args))]
    return list(ordered)
