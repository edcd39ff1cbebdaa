"""The settings of the eyes. Each `auto` is a choice that the survey makes."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

MAX_PLANES = 4
Colour = Annotated[str, StringConstraints(pattern=r"^#[0-9a-fA-F]{6}$")]


class EyeSettings(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )

    survey: int = Field(2000, ge=1)
    """Decisions of random play that set up the eyes, counted in the first 32 games at most."""
    planes: int = Field(4, ge=1, le=MAX_PLANES)
    """Bits for each pixel of a frame. Four tell a dozen kinds of thing apart; one tells none."""
    background: Literal["auto"] | Colour = "auto"
    """The colour that is left dark, such as "#000000". `auto` takes the commonest."""
    scenery: bool = True
    """Show all that stood still in the survey as one kind of thing, whatever its colours."""
    colours: Literal["auto"] | Annotated[tuple[Colour, ...], Field(max_length=12)] = "auto"
    """The colours to tell apart, the most important first. `auto` takes those that move."""
    follow: Literal["auto", "none"] | Colour = "auto"
    """The colour of the thing to centre the view on. `auto` looks for one that obeys actions."""
    zoom: Literal["auto"] | Annotated[float, Field(ge=1, le=100)] = "auto"
    """How many times larger things look where the action is than at the rim. 1 shrinks evenly."""
    least_size: int = Field(5, ge=1, le=16)
    """Small things that move are enlarged to this many cells each way; 1 enlarges nothing."""
