"""Typed sections of a config, whose mistakes are named in one line."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator

from card_agents.user_input.values import cleaned, refuse_unknown, wrong_value
from card_envs.errors import InputError


def setting(default: Any, meaning: str, low: float | None = None, high: float | None = None) -> Any:
    """Declare a key of a section. A number has the range `low` to `high`."""
    return Field(default, description=meaning, ge=low, le=high)


class Section(BaseModel):
    """Values that have been checked, and that cannot change."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def _as_typed(cls, value: Any, info: ValidationInfo) -> Any:
        return cleaned(value, cls.model_fields[str(info.field_name)].annotation)

    @classmethod
    def parse(cls, values: Mapping[str, Any], what: str) -> Self:
        """The section with these values. `what` names it in an error."""
        refuse_unknown(values, cls.model_fields, what)
        try:
            return cls.model_validate(values)
        except ValidationError as errors:
            error = errors.errors()[0]
        if isinstance(cause := error.get("ctx", {}).get("error"), InputError):
            raise cause
        if (name := str(error["loc"][0])) not in values:
            raise InputError(f"{what} has no {name}")
        field = cls.model_fields[name]
        if field.annotation not in (bool, int, float, str):
            raise InputError(f"{name} got {values[name]!r}; {error['msg'].lower()}")
        limits = [getattr(each, end) for end in ("ge", "le") for each in field.metadata if hasattr(each, end)]
        raise wrong_value(name, values[name], field.annotation, tuple(limits) or None)

    def but(self, **changes: Any) -> Self:
        """A copy with these values, which are checked too."""
        return self.parse(dict(self) | changes, type(self).__name__)
