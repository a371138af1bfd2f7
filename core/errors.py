"""The one error that people are meant to see."""


class InputError(ValueError):
    """Bad input. The message names the cause and, where there is one, the remedy.

    It may quote people's own text, so show it as plain text and never as Markdown.
    """
