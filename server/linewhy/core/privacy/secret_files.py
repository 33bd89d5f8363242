"""Files that exist to hold secrets, known by their names."""

_SECRET_NAMES = frozenset(
    {
        *(".envrc", ".flaskenv", ".dev.vars", ".npmrc", ".pypirc", ".netrc", "_netrc", ".pgpass"),
        *("pgpass.conf", ".my.cnf", ".htpasswd", ".git-credentials", ".dockercfg", ".s3cfg"),
        *(".boto", ".vault-token", ".vault_pass", "credentials", ".credentials", ".secrets"),
        *("kubeconfig", "master.key", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"),
    }
)
_SECRET_ENDINGS = (
    *(".env", ".pem", ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".kdbx"),
    *(".keytab", ".tfvars", ".tfvars.json", ".tfstate", ".tfstate.backup", ".kubeconfig"),
    *("/.docker/config.json", "/.kube/config", "/gh/hosts.yml"),
)
_SECRET_STEMS = ("secret", "secrets", "credentials", "service-account", "service_account")
_DATA_EXTENSIONS = ("json", "yaml", "yml", "toml", "ini", "xml", "properties", "txt", "csv")
_SHAREABLE_PARTS = frozenset({"example", "sample", "template", "tmpl", "dist", "schema", "pub"})


def is_secret_file(path: str) -> bool:
    """Say whether a file exists to hold secrets. `path` is project-relative, with `/`."""
    path = "/" + path.lower()
    name = path.rpartition("/")[2]
    parts = name.replace("-", ".").replace("_", ".").strip(".").split(".")
    if not _SHAREABLE_PARTS.isdisjoint(parts) and not name.endswith((".pem", ".key")):
        return False
    stem, _, extension = name.lstrip(".").rpartition(".")
    if extension in _DATA_EXTENSIONS and (
        stem.endswith(_SECRET_STEMS) or stem.startswith(("client_secret", "secrets."))
    ):
        return True
    return (
        name in _SECRET_NAMES
        or name.startswith((".env.", ".env-", ".env_", "id_rsa_", "id_ed25519_", "id_ecdsa_"))
        or path.endswith(_SECRET_ENDINGS)
        or "/.ssh/" in path
        or "/.gnupg/" in path
    )
