"""The forms of a log. They load the table reader, so the `log` world imports them when it starts."""
