"""The ranges that many settings have."""

from typing import Annotated

from pydantic import Field

Probability = Annotated[float, Field(gt=0, lt=1)]
Share = Annotated[float, Field(ge=0, le=1)]
