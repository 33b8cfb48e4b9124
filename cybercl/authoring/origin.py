"""Where this copy of cybercl came from, so that a plugin's workflow can install it too."""

import json
import re
import shutil
import subprocess
from importlib.metadata import distribution
from urllib.parse import urlsplit
from urllib.request import url2pathname


def install_address() -> str:
    """As pip takes it. It starts with ``https:`` or ``git+https:`` if other machines can use it."""
    record = json.loads(distribution("cybercl").read_text("direct_url.json") or "{}")
    url = record.get("url", "URL")
    if commit := record.get("vcs_info", {}).get("commit_id"):
        return f"git+{_public(url)}@{commit}"
    # A clone's own commit may not have been pushed, so this names none.
    if "dir_info" in record and (remote := _remote(url2pathname(urlsplit(url).path))):
        return f"git+{remote}"
    return _public(url)


def _remote(folder: str) -> str:
    """The address that the folder was cloned from, if that is on another machine."""
    if not shutil.which("git"):
        return ""
    ask = ["git", "--git-dir", f"{folder}/.git", "remote", "get-url", "origin"]
    url = _public(subprocess.run(ask, capture_output=True, text=True, check=False).stdout.strip())
    return url if url.startswith("https:") else ""


def _public(url: str) -> str:
    """The address over HTTPS where it was over SSH, and without any password or token."""
    parts = urlsplit(re.sub(r"^[\w.-]+@([\w.-]+):", r"ssh://\1/", url))
    if parts.scheme == "ssh":
        return f"https://{parts.hostname}{parts.path}"
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="").geturl()
