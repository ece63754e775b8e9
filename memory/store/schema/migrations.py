"""The two lists of migrations: for `workspace.db`, and for a channel's file."""

from sqlite_utils import Migrations

WORKSPACE = Migrations("workspace")
CHANNEL = Migrations("channel")
