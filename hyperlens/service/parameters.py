"""The parameters of a request, derived from the signature of the Python call that answers it."""

import inspect
from collections.abc import Callable, Collection, Iterable, Mapping
from datetime import date
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints
from urllib.parse import parse_qsl

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictInt,
    ValidationError,
    WithJsonSchema,
    create_model,
)

from hyperlens.api import values
from hyperlens.api.options import ListOptions
from hyperlens.service import limits
from hyperlens.service.refusals import Refusal
from ranking.data.query import Task
from ranking.methods import CHARTS, METHODS

Text = Annotated[str, Field(max_length=limits.TEXT_LENGTH)]
Id = Annotated[Text | StrictInt, WithJsonSchema({"type": "string"})]
Point = Annotated[Text | tuple[float, float], WithJsonSchema({"type": "string"})]

_NOT_IN_REQUESTS = {"self", "options", "confirm", "compare", "picture"}  # no file is named
_REQUIRED = inspect.Parameter.empty
_CONFIG = ConfigDict(extra="forbid", allow_inf_nan=False)


class Parameters:
    """Reads and checks the keywords of one verb of a collection."""

    def __init__(self, verb: Callable[..., object], task: Task | None = None) -> None:
        hints, own = get_type_hints(verb), inspect.signature(verb).parameters
        known = {name: (hints.get(name), parameter.default) for name, parameter in own.items()}
        if task is not None:
            known |= {name: (hint, None) for name, hint in get_type_hints(ListOptions).items()}
            methods = tuple(method.name for method in (*METHODS, *CHARTS) if task in method.tasks)
            known["method"] = (Literal[methods], known["method"][1])
            known["k"] = (Annotated[int, Field(ge=1, le=limits.RESULTS)], known["k"][1])
            if task is not Task.SEARCH:
                del known["summary"]
        types = {n: _type(n, hint) for n, (hint, _) in known.items() if n not in _NOT_IN_REQUESTS}
        self.defaults = {name: known[name][1] for name in types}
        self._lists = {name for name, hint in types.items() if _is_list(hint)}
        fields: dict[str, Any] = {
            name: (types[name], ... if default is _REQUIRED else default)
            for name, default in self.defaults.items()
        }
        self.model: type[BaseModel] = create_model(verb.__name__, __config__=_CONFIG, **fields)

    def read(self, query: bytes, body: Mapping[str, Any]) -> dict[str, Any]:
        """The keywords that a query string and a body give. A null is as if it were left out."""
        given = self._from_query(query)
        for name, value in body.items():
            if name in given:
                raise Refusal(400, f"`{name}` is in both the address and the body.", name)
            if value is not None:
                given[name] = value
        try:
            checked = self.model.model_validate(given)
        except ValidationError as error:
            raise self._refusal(error) from None
        return {name: getattr(checked, name) for name in given}

    def _from_query(self, query: bytes) -> dict[str, Any]:
        try:
            pairs = parse_qsl(query.decode(), keep_blank_values=True, errors="strict")
        except UnicodeDecodeError:
            raise Refusal(400, "The parameters in the address are not UTF-8.") from None
        given: dict[str, Any] = {}
        for name, value in pairs:
            if name in self._lists:
                given.setdefault(name, []).append(value)
            elif name == "words" and name in given:
                given[name] += f" {value}"
            elif name in given:
                raise Refusal(400, f"`{name}` takes one value, and was given several.", name)
            elif value or name != "cursor":  # a client's first page may well send an empty one
                given[name] = value
        return given

    def _refusal(self, error: ValidationError) -> Refusal:
        first = error.errors(include_url=False, include_input=False)[0]
        name = str(first["loc"][0])
        if first["type"] == "extra_forbidden":
            message = f"`{name}` is no parameter here. Choose from {', '.join(self.defaults)}."
        elif first["type"] == "missing" and len(first["loc"]) == 1:
            message = f"`{name}` is required."
        else:
            message = f"`{name}`: {first['msg']}."
        return Refusal(400, message, name)


def _type(name: str, hint: Any) -> Any:
    """The type in JSON for a type in Python. Where Python takes a file, a request has ids."""
    choices = set(get_args(hint))

    def takes(alias: Any) -> bool:
        return choices >= set(get_args(alias)) - {type(None)}

    if takes(values.Points):
        return Annotated[_list_of(Point, name), BeforeValidator(_pairs)]
    if takes(values.Numbers):
        return Text | list[float] | dict[str, float]
    if any(get_origin(choice) in (Iterable, Collection) for choice in choices):
        return _list_of(Id, name)
    if choices >= {str, int}:
        return Id
    if date in choices:
        return Text
    if type(None) in choices:
        (hint,) = choices - {type(None)}
    return hint


def _list_of(item: Any, name: str) -> Any:
    most = limits.MORE_VALUES.get(name, limits.VALUES)
    return Annotated[list[item], Field(max_length=most, fail_fast=True), BeforeValidator(_listed)]


def _listed(given: object) -> object:
    """One value stands for a list of one."""
    return given if isinstance(given, list) else [given]


def _pairs(given: object) -> object:
    """A position of two numbers stands for a list of one."""
    is_pair = isinstance(given, list) and given and isinstance(given[0], int | float)
    return [given] if is_pair else given


def _is_list(hint: Any) -> bool:
    return get_origin(hint) is Annotated and get_origin(get_args(hint)[0]) is list
