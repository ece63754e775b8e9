"""Names the default embedding model, and the revision of it that Lore downloads."""

DEFAULT_MODEL = "ibm-granite/granite-embedding-97m-multilingual-r2"
# Channels record only the model's name, so new weights under that name would not match their vectors.
_REVISION = "d0638e6c9b1f30388df3fd3187951b547c422883"


def pinned_revision(model: str) -> str | None:
    """The hub commit to load, or None for a model that follows its main branch."""
    return _REVISION if model == DEFAULT_MODEL else None
