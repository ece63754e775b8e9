"""What a channel's file holds besides talk: notes, facts, pins, the summary and answers."""
