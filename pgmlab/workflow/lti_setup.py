"""Take what the platform's administrator gives back."""

from dataclasses import asdict, fields
from urllib.parse import urlsplit

from nbgrader.api import Gradebook

from pgmlab.errors import UserError
from pgmlab.record.lti_registration import Registration, register, registration_of
from pgmlab.transports.lti.claims import CUSTOM, TRUSTABLE

# The same for every Canvas that Instructure hosts.
CANVAS = {
    "issuer": "https://canvas.instructure.com",
    "auth_url": "https://sso.canvaslms.com/api/lti/authorize_redirect",
    "token_url": "https://sso.canvaslms.com/login/oauth2/token",
    "keyset_url": "https://sso.canvaslms.com/api/lti/security/jwks",
}
LOOPBACK = ("localhost", "127.0.0.1", "::1")


def moodle_at(address: str) -> dict[str, str]:
    root = address.strip().rstrip("/")
    return {
        "issuer": root,
        "auth_url": f"{root}/mod/lti/auth.php",
        "token_url": f"{root}/mod/lti/token.php",
        "keyset_url": f"{root}/mod/lti/certs.php",
    }


def update_registration(gradebook: Gradebook, given: dict[str, str]) -> None:
    """What is not given stays as it was, but a course belongs to its platform."""
    old = registration_of(gradebook)
    values = (asdict(old) if old else {}) | {key: value.strip() for key, value in given.items()}
    if old and values["issuer"] != old.issuer and "course" not in given:
        values["course"] = ""
    needed = [field.name for field in fields(Registration) if field.name != "course"]
    if missing := [option_for(key) for key in needed if not values.get(key)]:
        raise UserError(f"Nothing was registered. Give {', '.join(missing)} as well.")
    for key in ("auth_url", "token_url", "keyset_url"):
        if not is_safe_address(values[key]):
            raise UserError(f"{option_for(key)} must start with https://, unlike {values[key]}.")
    claim = values["claim"]
    if claim not in TRUSTABLE and not (claim.startswith(CUSTOM) and claim != CUSTOM):
        raise UserError(f"--claim is one of {', '.join(TRUSTABLE)}, or {CUSTOM}NAME.")
    register(gradebook, Registration(**values))


def is_safe_address(address: str) -> bool:
    try:
        parts = urlsplit(address)
    except ValueError:
        return False
    is_local = parts.scheme == "http" and parts.hostname in LOOPBACK
    return is_local or (parts.scheme == "https" and bool(parts.hostname))


def option_for(key: str) -> str:
    return f"--{key.replace('_', '-')}"
