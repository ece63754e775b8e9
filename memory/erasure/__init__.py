"""Forgetting: planning what a request would erase, and applying the ledger."""
