"""Short-lived certificates for test servers on loopback."""

import subprocess
from pathlib import Path


def make_certificates(authority: Path, certificate: Path, key: Path) -> None:
    """A new authority, and a certificate from it that is good for 127.0.0.1 alone."""
    def request(*arguments: str | Path) -> None:
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                        "ec_paramgen_curve:P-256", "-nodes", "-days", "2", *arguments],
                       check=True, capture_output=True)

    authority_key = authority.with_suffix(".key")
    request("-subj", "/CN=test authority", "-keyout", authority_key, "-out", authority)
    # With authentication on, etcd's gateway refuses a client certificate that has a common name.
    request("-subj", "/O=test", "-CA", authority, "-CAkey", authority_key,
            "-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE",
            "-keyout", key, "-out", certificate)
