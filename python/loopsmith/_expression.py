"""Turns the text of an expression into a function to trace. Python parses it; only arithmetic may pass."""

from __future__ import annotations

import ast
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from . import _core, _ufuncs
from ._arrays import Array, DType, as_array, native
from ._graph import constant
from ._promotion import as_node, common, default_dtype
from ._trace import compile_function
from ._value import ARRAY_FUNCTIONS, Value, apply, operand_of

_PLAIN = (ast.Expression, ast.BinOp, ast.UnaryOp, ast.Load, ast.operator, ast.unaryop, ast.cmpop, ast.keyword)
_FORBIDDEN_OPERATORS = (ast.MatMult, ast.In, ast.NotIn, ast.Is, ast.IsNot)
_NOT_FOR_REAL_NUMBERS = {"complex": "complex numbers", "contains": "strings"}


class ExpressionError(SyntaxError, ValueError):
    """The text is no expression, or holds more than arithmetic. numexpr raises either base class."""


def _function_named(name: str) -> Callable[..., Any]:
    if name in _NOT_FOR_REAL_NUMBERS:
        raise TypeError(f"loopsmith does not support {_NOT_FOR_REAL_NUMBERS[name]}, and so has no {name}()")
    if name in ARRAY_FUNCTIONS:
        return ARRAY_FUNCTIONS[name]
    if _ufuncs.find(name) is None:
        raise TypeError(f"there is no function named {name}")
    return functools.partial(apply, name)


class Expression:
    """A checked expression, with its programs for the operand types seen so far."""

    def __init__(self, text: str, signature: Mapping[str, DType] | None = None) -> None:
        if not isinstance(text, str):
            raise ValueError(f"the expression must be a string, not {type(text).__name__}")
        self.text = text
        try:
            tree = ast.parse(text.strip(), "<expression>", "eval")
        except SyntaxError as error:
            raise ExpressionError(*error.args) from None
        self._functions: dict[str, Any] = {"__builtins__": {}}
        variables: set[str] = set()
        for node in ast.walk(tree):  # It reaches a call before the call's name.
            self._check(node)
            if isinstance(node, ast.Name) and node.id not in self._functions:
                variables.add(node.id)
        if signature and set(signature) != variables:
            raise ValueError(
                f"the signature names {sorted(signature)}, but the variables are {sorted(variables)}"
            )
        self._signature = signature or {}
        self.names = tuple(signature or sorted(variables))
        self._code = compile(tree, "<expression>", "eval")
        self.call = _core.Dispatcher().call

    def _check(self, node: ast.AST) -> None:
        if isinstance(node, ast.BoolOp | ast.Not | ast.IfExp) or (
            isinstance(node, ast.Compare) and node.ops[1:]
        ):
            raise TypeError(
                f"{self.text!r}: `and`, `or`, `not`, `if` and chained comparisons do not work on arrays; "
                "use & | ~ and where()"
            )
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            # No identifier has brackets, so a variable may share its name with a function.
            function = _function_named(node.func.id)
            node.func.id += "()"
            self._functions[node.func.id] = function
            for each in node.args[1:] + [keyword.value for keyword in node.keywords]:
                if isinstance(each, ast.Tuple):
                    each.is_axes = True  # type: ignore[attr-defined]
        elif isinstance(node, ast.Constant):
            if isinstance(node.value, str | bytes | complex):
                as_array(node.value)  # Raises, saying what is not supported.
        elif not self._is_allowed(node):
            what = ast.unparse(node) if isinstance(node, ast.expr) else type(node).__name__
            raise ExpressionError(f"{self.text!r}: an expression cannot hold {what}")

    @staticmethod
    def _is_allowed(node: ast.AST) -> bool:
        if isinstance(node, ast.Name):
            return not (node.id.startswith("__") and node.id.endswith("__"))
        if isinstance(node, ast.Attribute):
            return node.attr in ("real", "imag")
        if isinstance(node, ast.Tuple):
            return hasattr(node, "is_axes")
        return isinstance(node, (*_PLAIN, ast.Compare)) and not isinstance(node, _FORBIDDEN_OPERATORS)

    def _evaluate(self, *values: object) -> object:
        variables = dict(zip(self.names, values, strict=True))
        for name, dtype in self._signature.items():
            operand = operand_of(variables[name])
            if common((operand, constant(0, native(dtype)))) != native(dtype):
                raise TypeError(f"{name} is {default_dtype(operand)}, which cannot safely become {dtype}")
            variables[name] = Value(as_node(operand, native(dtype)))
        return eval(self._code, self._functions, variables)

    def trace(
        self, operands: Sequence[Any], outs: Sequence[Array], casting: str, bake: bool
    ) -> _core.Program:
        return compile_function(self._evaluate, operands, outs, casting, bake, name="evaluate")
