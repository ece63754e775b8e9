"""Storage, erasure, search, notes and the prompt composer. Internal: see docs/architecture.md."""
