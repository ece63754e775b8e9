"""From a message, a command or a press to the feature that serves it."""
