"""From a question to a cited answer, on any platform."""
