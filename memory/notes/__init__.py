"""What a model writes in the background: notes, facts, the summary and descriptions of pictures."""
