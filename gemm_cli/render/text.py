"""Text that is safe to show on a terminal."""


def printable(text: str) -> str:
    """One line, in which control characters such as escape sequences are spelled out."""
    return "".join(
        character if character.isprintable() else ascii(character)[1:-1] for character in text
    )
