"""One platform or export format each, turned into plain events. Internal: see docs/architecture.md."""
