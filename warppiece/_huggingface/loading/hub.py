"""Fetching a tokenizer's files from the Hugging Face hub, or finding them in its cache."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

HUB_KEYWORDS = ("cache_dir", "force_download", "local_files_only", "revision", "token")


def fetch(
    name: str, settings: Sequence[str], vocabularies: Sequence[str], options: dict[str, Any]
) -> Path | None:
    """The folder that holds those of the files that the model has, or None with no vocabulary."""
    try:
        return _fetch(name, settings, vocabularies, options)
    except Exception as error:  # the hub's HTTP library, and so its errors, vary by release
        # Its error for a file that is not cached hides why the hub did not send it.
        reason = error.__cause__ if isinstance(error, FileNotFoundError) else None
        cause = " ".join(str(reason or error).split())
        raise OSError(
            f"{name} is not a local file or folder, and could not be fetched from the Hugging "
            f"Face hub or its cache: {cause}"
        ) from error


def _fetch(
    name: str, settings: Sequence[str], vocabularies: Sequence[str], options: dict[str, Any]
) -> Path | None:
    from huggingface_hub import constants, hf_hub_download, model_info
    from huggingface_hub.errors import RevisionNotFoundError

    if options.get("local_files_only"):
        return _from_cache(name, settings, vocabularies, options)
    try:
        # `snapshot_download` asks the same, but with no time limit.
        model = model_info(
            name,
            revision=options.get("revision"),
            token=options.get("token"),
            timeout=constants.HF_HUB_ETAG_TIMEOUT,
        )
    except Exception as error:
        if options.get("force_download") or isinstance(error, RevisionNotFoundError):
            raise
        try:
            return _from_cache(name, settings, vocabularies, options)
        except FileNotFoundError:
            raise error from None

    listed = {file.rfilename for file in model.siblings or ()}
    if listed.isdisjoint(vocabularies):
        return None
    # All of one commit, and the vocabulary last: a download that breaks off then leaves nothing
    # that would load offline without its settings.
    files = [
        file
        for pattern in (*settings, *vocabularies)
        for file in sorted(listed)
        if file == pattern or fnmatchcase(file, pattern)
    ]
    pinned: dict[str, Any] = options | {"revision": model.sha}
    paths = [hf_hub_download(name, file, **pinned) for file in files]
    # Only a request by the branch's name makes the cache point that name at the commit.
    unforced: dict[str, Any] = options | {"force_download": False}
    hf_hub_download(name, files[-1], **unforced)
    return Path(paths[-1]).parents[files[-1].count("/")]


def _from_cache(
    name: str, settings: Sequence[str], vocabularies: Sequence[str], options: dict[str, Any]
) -> Path:
    from huggingface_hub import snapshot_download

    offline: dict[str, Any] = options | {"local_files_only": True}
    folder = Path(snapshot_download(name, allow_patterns=[*settings, *vocabularies], **offline))
    if not any((folder / file).exists() for file in vocabularies):
        raise FileNotFoundError(f"the cache has neither {' nor '.join(vocabularies)}")
    return folder
