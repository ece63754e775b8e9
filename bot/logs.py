"""Logs go to stderr and hold no message text and no token."""

import logging
import traceback

from memory.language.masking import mask

_OURS = ("bot", "memory", "adapters")


class Discreet(logging.Formatter):
    """Logs only where a library or an exception spoke from, since they quote what they were given."""

    def format(self, record: logging.LogRecord) -> str:
        ours = record.name.partition(".")[0] in _OURS
        said = (
            record.getMessage()
            if ours
            else f"{record.name} reported a problem at {record.filename}:{record.lineno}."
        )
        lines = [f"{self.formatTime(record, '%Y-%m-%d %H:%M:%S')} {record.levelname} {said}"]
        if record.exc_info and (error := record.exc_info[1]):
            lines += [*traceback.format_tb(error.__traceback__), type(error).__name__]
        return mask("\n".join(line.rstrip() for line in lines))


def set_up(level: int) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Discreet())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for package in _OURS:
        logging.getLogger(package).setLevel(level)
