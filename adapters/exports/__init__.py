"""Reading chat exports, and Lore's own JSON Lines. Each platform's reader is in its own package."""
