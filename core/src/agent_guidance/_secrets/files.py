"""Tells by its path whether a file holds keys or credentials."""

from __future__ import annotations

import os
import re

_DATA = r"(?:json|ya?ml|toml|ini|xml|txt|properties|conf|cfg)"
_SECRET_NAME = re.compile(
    rf"""(?xs)
        \.env (?:[._-].*)? | .+\.env (?:\.(?:local|dev|development|staging|prod|production))?
      | \.envrc | \.flaskenv | \.dev\.vars (?:\..*)?
      | id_(?:rsa|dsa|ecdsa|ed25519)[^.]*
      | .*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfvars\.json|tfstate)
      | [._]netrc | \.npmrc | \.yarnrc (?:\.yml)? | \.pypirc | \.pgpass | \.my\.cnf | \.s3cfg
      | \.htpasswd | \.git-credentials | \.vault-token | \.vault[_-]pass (?:word)? (?:\.txt)?
      | \.?credentials | \.secrets? | kubeconfig
      | \.? (?:credentials?|secrets?) \. (?:.*\.)? {_DATA}
      | \.? (?:credentials|secrets) [_-] .* \. {_DATA}
      | .* [._-] (?:credentials|secrets) \. {_DATA}
      | (?:.*[._-])? (?:password|passwd|secret|api[_-]?key) \.txt
      | (?:client_secret|service[-_]?account) .* \.json
    """
)
_SECRET_FOLDER = re.compile(r"/\.(?:(?:ssh|aws|gnupg|kube|git|secrets)/|docker/config\.json\Z)")
# A folder called `secrets` may as well be a package, so only its data files count.
_IN_SECRETS_FOLDER = re.compile(
    rf"(?s)(?!package\.json|[tj]sconfig|(?:make|docker)file|readme|build\Z|owners\Z|cargo\.toml)"
    rf"(?:[^.]+|.*\.{_DATA})"
)
_SAMPLE = re.compile(r"[._-](?:example|sample|template|dist)(?:\.\w+)?\Z")
# What editors, file managers and people add to the name of a copy.
_COPY_MARK = re.compile(
    r"\A(?:\#|copy\ of\ )"
    r"|(?:\ -)?\ (?:copy|\((?:copy|\d{1,4})\)|\d{1,4})(?=[ .]|\Z)"
    r"|(?:[~\#]|[._-](?:bak|bk|backup|old|orig|save|copy|tmp|sw[op]|\d[\d_-]{0,30})){1,4}\Z"
)
_LONGEST_NAME = 255


def is_secret_file(path: str | os.PathLike[str]) -> bool:
    """Whether a path, relative to its project, names keys or credentials, or lies in `.git`.

    Backups count as the file itself (`.env~`); samples (`.env.example`) do not count.
    """
    whole = "/" + os.fspath(path).replace("\\", "/").lower()
    folder, _, name = whole.rpartition("/")
    name = name[-_LONGEST_NAME:]
    original = _COPY_MARK.sub("", name)
    secret = (
        _SECRET_FOLDER.search(whole)
        or _SECRET_NAME.fullmatch(original)
        or (original != name and _SECRET_NAME.fullmatch(name))
        or (folder.endswith("/secrets") and _IN_SECRETS_FOLDER.fullmatch(original))
    )
    is_workflow = folder.endswith("/.github/workflows") and name.endswith((".yml", ".yaml"))
    return bool(secret) and not is_workflow and not _SAMPLE.search(original)
