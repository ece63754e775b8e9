"""Pure functions on text, in English and Chinese: terms, names, times, tokens and secrets."""
