"""Colors and shapes. A class keeps one of each everywhere. `INK` and `PAPER` follow the theme."""

INK, PAPER, GRAY = "ink", "paper", "#8a919c"
POSITIVE, NEGATIVE, ALERT = "#e8890c", "#2483d1", "#e0364b"

# The first seven are after Okabe and Ito, whose colors color-blind people can tell apart.
_CLASS_COLORS = (
    *(
        NEGATIVE,
        POSITIVE,
        "#009e73",
        "#cc79a7",
        "#c9b800",
        "#56b4e9",
        "#c2410c",
        "#7c5cd6",
        "#8c6d3f",
        "#6b7f8c",
    ),
    *(
        "#78b832",
        "#d6246e",
        "#00b8b8",
        "#3f4fc4",
        "#f28e8e",
        "#2f7d32",
        "#b04fc9",
        "#b89a6a",
        "#17758a",
        "#9c2f3f",
    ),
)
_SHAPES = ("circle", "triangle-up", "square", "diamond", "cross", "triangle-down", "triangle-right")
_LINE_COLORS = (
    *("#00a37a", "#b35fd1", "#d6527f", "#9a9a00", "#00a5bd", "#a8703a"),
    *("#5b6ee1", "#c2410c", "#6b8e23", "#e07bb5", "#5f7a8a", "#7a3e9d"),
)


def class_color(index: int) -> str:
    return _CLASS_COLORS[index % len(_CLASS_COLORS)]


def class_shape(index: int) -> str:
    return _SHAPES[index % len(_SHAPES)]


def line_color(index: int) -> str:
    """For curves and runs, which must not be taken for the first classes."""
    return _LINE_COLORS[index % len(_LINE_COLORS)]
