"""Policy, commands, answering and all wiring. Internal: see docs/architecture.md."""
