"""Finding passages: matching each by itself, and ranking by the conversation around it."""
