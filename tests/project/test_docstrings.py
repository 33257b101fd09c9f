"""The API reference is generated from docstrings, so every public name has one that documents its parameters."""

import enum
import inspect
import re

import pytest
import voxelgym_agents

import voxelgym
import voxelgym.dreamer
import voxelgym.jax
import voxelgym.sb3
import voxelgym.wrappers
from voxelgym import ext

# Users are given these, and never call their constructors.
NOT_CONSTRUCTED = re.compile(r"\w+View|Events|Snapshot|JaxEnv|State")


def is_ours(value):
    return getattr(value, "__module__", "").startswith("voxelgym")


def public_objects():
    """Yield each public function and class, and the methods and properties that our own classes define for it."""
    for package in (voxelgym, voxelgym.dreamer, voxelgym.jax, voxelgym.sb3, voxelgym.wrappers, voxelgym_agents):
        for name in package.__all__:
            if not callable(value := getattr(package, name)) or isinstance(value, enum.EnumType):
                continue
            yield name, value
            bases = filter(is_ours, reversed(value.__mro__)) if inspect.isclass(value) else ()
            for key, member in {key: member for base in bases for key, member in vars(base).items()}.items():
                if not key.startswith("_") and (inspect.isfunction(member) or isinstance(member, property)):
                    yield f"{name}.{key}", member


def entries(docstring, section):
    """Return the names that a Google-style section lists."""
    found = re.search(rf"^{section}:\n((?:    .*\n?)+)", inspect.cleandoc(docstring), re.MULTILINE)
    return re.findall(r"^    \*{0,2}(\w+):", found[1], re.MULTILINE) if found else []


PUBLIC = dict(public_objects())


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_has_a_docstring_with_its_parameters_and_result(name):
    value = PUBLIC[name]
    assert value.__doc__
    if isinstance(value, property) or NOT_CONSTRUCTED.fullmatch(name):
        return
    signature = inspect.signature(value.__init__ if inspect.isclass(value) else value)
    listed = entries(value.__doc__, "Args") or (
        inspect.isclass(value) and entries(value.__init__.__doc__ or "", "Args")
    )
    assert (listed or []) == [parameter for parameter in signature.parameters if parameter not in ("self", "cls")]
    if signature.return_annotation not in (None, "None", signature.empty):
        assert re.search(r"^ *(Returns|Yields):$", value.__doc__, re.MULTILINE)


@pytest.mark.parametrize("name", [name for name in ext.__all__ if name.islower()])
def test_a_function_of_ext_describes_each_parameter(name):
    function = getattr(ext, name)
    described = {*entries(function.__doc__, "Args"), *re.findall(r"`(\w+)`", function.__doc__)}
    assert set(inspect.signature(function).parameters) <= described


def test_every_event_is_documented():
    assert entries(voxelgym.Events.__doc__, "Attributes") == list(voxelgym.Events.__annotations__)
