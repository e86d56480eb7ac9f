"""The interface that evaluate shares with numexpr, and its errors."""

import array
import pickle
import weakref
from typing import Any

import numpy as np
import pytest
from support import assert_same

import loopsmith as ls

scale = 10


def test_variables_come_from_the_callers_locals_and_then_globals() -> None:
    a = np.arange(3.0)
    assert_same(ls.evaluate("a * scale"), a * 10)
    assert_same(ls.evaluate("a * scale", {"a": a + 1}), (a + 1) * 10)
    assert_same(ls.evaluate("a * scale", global_dict={"scale": 2, "a": None}), a * 2)
    with pytest.raises(KeyError, match="'a'"):
        ls.evaluate("a * scale", local_dict={})


def test_a_variable_may_have_the_name_of_a_function() -> None:
    assert ls.evaluate("sum(sum * abs)", {"sum": np.ones(3), "abs": 2}) == 6


def test_no_array_is_kept_alive() -> None:
    a, out = np.ones(3), np.ones(3)
    references = weakref.ref(a), weakref.ref(out)
    ls.evaluate("a + 1.25", out=out)
    del a, out
    assert [each() for each in references] == [None, None]


def test_the_callers_own_dictionaries_are_left_alone() -> None:
    a = 1
    own = locals()
    ls.evaluate("a + 1")
    assert own["a"] == a
    scope: dict[str, Any] = {"a": 1}
    exec("ls.evaluate('a + 1')", {"ls": ls}, scope)
    assert scope == {"a": 1}


def test_anything_that_numpy_converts_is_an_operand() -> None:
    variables = {"a": [1, 2], "b": array.array("f", [3, 4]), "c": np.float32(2), "d": memoryview(b"\x01\x02")}
    assert_same(ls.evaluate("a * b * c + d", variables), np.array([7.0, 18.0]))


def test_out_of_a_subclass_is_returned_as_it_came() -> None:
    out = np.zeros(2).view(np.recarray)
    assert ls.evaluate("3", out=out) is out
    assert out.tolist() == [3, 3]


def test_python_numbers_keep_pythons_arithmetic() -> None:
    a = np.array([1, 2], "u1")
    for n, expected in [(2, a * np.uint8(4)), (-1, a * np.array([0.5])), (3, a * np.uint8(8))]:
        assert_same(ls.evaluate("a * 2**n", {"a": a, "n": n}), expected)
    assert_same(ls.evaluate("a * (n * n // n // n)", {"a": a, "n": 10**30}), a)
    with pytest.raises(ZeroDivisionError):
        ls.evaluate("a * (1 / n)", {"a": a, "n": 0})


def test_a_number_that_does_not_fit_is_compared_but_not_added() -> None:
    a = np.array([0, 44, 255], "u1")
    for n in (45, 300, -1, 2**70, 44):
        assert ls.evaluate("a < n", {"a": a, "n": n}).tolist() == [each < n for each in (0, 44, 255)]
    assert ls.evaluate("a + n", {"a": a, "n": 1}).tolist() == [1, 45, 0]
    with pytest.raises(OverflowError, match="300 out of bounds for uint8"):
        ls.evaluate("a + n", {"a": a, "n": 300})


def test_division_and_remainder_round_down() -> None:
    variables = {"a": np.array([7, -7, 7, -7, 5]), "b": np.array([2, 2, -2, -2, 0])}
    assert ls.evaluate("a // b", variables).tolist() == [3, -4, -4, 3, 0]
    assert ls.evaluate("a % b", variables).tolist() == [1, 1, -1, -1, 0]
    assert ls.evaluate("a // 0 + a % 0", variables).tolist() == [0] * 5
    assert ls.evaluate("a // 0.1", {"a": np.ones(1)}).tolist() == [9]


def test_a_negative_integer_power_is_an_error(threads: int) -> None:
    variables = {"a": np.full(100_000, 2), "b": np.full(100_000, 3)}
    assert np.all(ls.evaluate("a ** b", variables) == 8)
    variables["b"][77_777] = -1
    for text in ("a ** b", "a ** -1", "sum(a ** b)"):
        with pytest.raises(ValueError, match="negative integer powers"):
            ls.evaluate(text, variables)


def test_a_long_expression() -> None:
    assert ls.evaluate(" + ".join(["a"] * 400), {"a": np.ones(1)}) == 400


@pytest.mark.parametrize(
    ("text", "error", "message"),
    [
        ("a + z", TypeError, "complex numbers"),
        ("a + 1j", TypeError, "complex numbers"),
        ("complex(a, a)", TypeError, "complex numbers"),
        ("a * (-8) ** 0.5", TypeError, "complex numbers"),
        ("s == b'x'", TypeError, "strings"),
        ("a + raw", TypeError, "strings"),
        ("contains(s, s)", TypeError, "strings"),
        ("day", TypeError, "dates"),
        ("a + None", TypeError, "Python objects"),
        ("a & a", TypeError, "bitwise_and is not defined for float64"),
        ("sin(a, a)", TypeError, "sin takes 1 operands, not 2"),
        ("gamma(a)", TypeError, "no function named gamma"),
        ("a > 0 and a < 1", TypeError, "use & | ~"),
        ("0 < a < 1", TypeError, "chained"),
        ("a + short", ValueError, r"broadcast together with shapes \(3,\) \(2,\)"),
        ("sum(a, axis=1)", ValueError, "axis 1 is out of bounds"),
        ("sum(a, axis=(0, -1))", ValueError, "repeated"),
        ("sum(a) + 1", RuntimeError, "must come last"),
        ("sqrt(sum(a))", RuntimeError, "must come last"),
        ("a +", SyntaxError, "invalid syntax"),
        ("a[0]", ValueError, r"cannot hold a\[0\]"),
        ("a, a", ValueError, "cannot hold"),
        ("a.shape", ValueError, "cannot hold a.shape"),
        ("a.real()", ValueError, "cannot hold"),
        ("lambda: a", ValueError, "cannot hold"),
        ("__name__", ValueError, "cannot hold __name__"),
    ],
)
def test_errors_name_their_cause(text: str, error: type[Exception], message: str) -> None:
    variables = {
        "a": np.ones(3),
        "short": np.ones(2),
        "z": np.ones(3, complex),
        "s": np.array([b"x"]),
        "raw": b"abc",
    }
    with pytest.raises(error, match=message):
        ls.evaluate(text, variables | {"day": np.datetime64("2001-02-03")})


def test_a_bad_out_is_refused_untouched() -> None:
    variables = {"a": np.ones(3)}
    read_only = np.zeros(3)
    read_only.flags.writeable = False
    for out, error, message in [
        (np.zeros(3, "i8"), TypeError, "from float64 to out's int64 with casting='same_kind'"),
        (np.zeros(3, "c16"), TypeError, "complex"),
        (read_only, ValueError, "read-only"),
        (np.zeros(1), ValueError, r"out has the shape \(1,\), but the result has \(3,\)"),
        (np.zeros(4), ValueError, "broadcast"),
        ([0, 0, 0], TypeError, "out must be a NumPy array, not list"),
    ]:
        with pytest.raises(error, match=message):
            ls.evaluate("a + 1", variables, out=out)
        assert not np.any(out)


def test_casting_decides_what_out_may_be() -> None:
    variables = {"a": np.array([1.5, -2.5])}
    assert ls.evaluate("a", variables, out=np.zeros(2, "i2"), casting="unsafe").tolist() == [1, -2]
    assert ls.evaluate("a", variables, out=np.zeros(2, "f4")).tolist() == [1.5, -2.5]
    with pytest.raises(TypeError, match="casting='safe'"):
        ls.evaluate("a", variables, out=np.zeros(2, "f4"), casting="safe")


def test_options() -> None:
    assert (
        ls.evaluate("1 / 2", optimization="moderate", truediv=True, sanitize=False, disable_cache=True) == 0.5
    )
    with pytest.raises(ValueError, match="unknown keyword argument 'speed'"):
        ls.evaluate("1", speed=11)
    with pytest.raises(ValueError, match="order must be"):
        ls.evaluate("1", order="Z")
    with pytest.raises(ValueError, match="must be a string"):
        ls.evaluate(["a"])


def test_re_evaluate_and_validate() -> None:
    a, out = np.ones(2), np.zeros(2)
    assert ls.validate("a * 2", out=out) is None
    assert not out.any()
    a = a + 1
    assert ls.re_evaluate() is out
    assert out.tolist() == [4, 4]
    assert isinstance(ls.validate("a * missing"), KeyError)
    assert isinstance(ls.validate("~a"), TypeError)


def test_a_compiled_expression_takes_arguments_in_order() -> None:
    assert ls.NumExpr("b - a")(1, 5) == 4
    typed = pickle.loads(pickle.dumps(ls.NumExpr("b - a", [("b", "f8"), ("a", "f4")])))
    assert_same(typed(np.array([1], "i2"), 5), np.array([-4.0]))
    with pytest.raises(TypeError, match="a is float64, which cannot safely become float32"):
        typed(1, np.ones(1))
