"""The shape of a project file. docs/format.md describes it for people."""

from typing import Annotated, Any, Final, Literal

from pydantic import BaseModel, ConfigDict, Field

from .. import limits
from ..fitting.selection.model_selection import AimSetting, Selection
from ..fitting.settings import Settings
from ..models.graph import Node
from ..project import Outcome
from ..scanning.view import View
from ..tables.dates import DateOrder
from ..tables.encoding import Encoding
from ..tables.roles import Roles

VERSION: Final = 2
"""Version 2 only adds fields to version 1, each with a default that means what version 1 meant."""

Text = Annotated[str, Field(max_length=limits.CELL_CHARACTERS)]
Bounded = Annotated[float, Field(ge=-limits.LARGEST_NUMBER, le=limits.LARGEST_NUMBER)]
Whole = Annotated[int, Field(ge=0, le=2**31)]


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class SavedColumn(Part):
    name: Text
    numbers: Annotated[list[Bounded | None], Field(fail_fast=True)] | None = None
    texts: Annotated[list[Text], Field(fail_fast=True)] | None = None
    spellings: Annotated[list[tuple[float, Text]], Field(max_length=limits.CLASSES)] = []
    date_order: DateOrder | None = None
    place: Whole | None = None
    markers: tuple[Text, ...] = ()


class SavedTable(Part):
    columns: Annotated[list[SavedColumn], Field(max_length=limits.COLUMNS)]
    lines: Annotated[list[Whole], Field(fail_fast=True)]
    forcing: Annotated[list[Whole], Field(fail_fast=True)]


class SavedModel(Part):
    kind: Literal["network", "power", "formula"]
    parameters: Annotated[list[float], Field(max_length=limits.PARAMETERS)]
    locked: Annotated[list[Whole], Field(max_length=limits.PARAMETERS)]
    nodes: Annotated[list[Node], Field(max_length=limits.PARAMETERS)] = []
    derived: Annotated[list[Any], Field(max_length=limits.PARAMETERS)] = []
    encodings: Annotated[list[Encoding], Field(max_length=limits.INPUTS)] = []
    formulas: Annotated[list[Any], Field(max_length=limits.CLASSES)] = []
    constants: Annotated[dict[Text, float | None], Field(max_length=limits.PARAMETERS)] = {}
    threshold: Annotated[float, Field(gt=0, lt=1)] = 0.5


class SavedGrowth(Part):
    bumps: Annotated[list[Any], Field(max_length=limits.INPUTS)]
    base: SavedModel | None


class SavedCurve(Part):
    left: Any
    right: Any
    label: str
    color: Whole | None = None  # version 1 colored a curve by its place in the list
    form: tuple[Any, Any] | tuple[()] = ()
    constants: Annotated[list[tuple[Text, float, bool]], Field(max_length=limits.CONSTANTS + 1)] = []


class SavedChallenge(Part):
    curve: SavedCurve
    view: View
    tolerance: Annotated[float, Field(gt=0, le=1)]
    start_rows: Whole
    start_digest: Text
    par: Whole | None
    planned: Annotated[tuple[Text, ...], Field(max_length=1_000)] = ()
    student: Text = ""


class SavedProject(Part):
    format: Literal["boxscan"]
    version: Literal[1, 2]
    title: Text
    table: SavedTable
    roles: Roles
    center: Annotated[list[Bounded], Field(max_length=limits.INPUTS)]
    model: SavedModel
    design: Text
    aim: AimSetting
    settings: Settings
    curves: Annotated[list[SavedCurve], Field(max_length=limits.CURVES)]
    centered_axes: bool
    refits: bool
    outcome: Outcome | None
    choice: Selection | None
    held_out: Annotated[float, Field(ge=0, le=0.9)]
    axes: tuple[Text, Text] | tuple[()]
    slice_at: Annotated[dict[Text, Bounded], Field(max_length=limits.INPUTS)]
    challenge: SavedChallenge | None
    pinned: bool = False
    pretrained: bool = False
    growth: SavedGrowth | None = None
    handout: "SavedProject | None" = None
