"""What a team does in chat, played on both platforms against the whole of Lore."""
