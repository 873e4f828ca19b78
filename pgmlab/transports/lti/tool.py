"""The site as an LTI tool: its addresses, its key, and the registration in the library's terms."""

from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import requests
from jwcrypto.jwk import JWK
from pylti1p3 import registration as library

from pgmlab.errors import UserError
from pgmlab.files import write_atomically
from pgmlab.record.lti_registration import Registration

KEY_FILE = ".pgmlab-site-lti-key"
LOGIN, LAUNCH, PICK, KEYS = "/lti/login", "/lti/launch", "/lti/pick", "/lti/keys"
CANVAS_SETTINGS = "/lti/canvas.json"
AGS_SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope"
GRADE_SCOPES = [
    f"{AGS_SCOPE}/{name}" for name in ("lineitem", "lineitem.readonly", "result.readonly", "score")
]
MEMBERS_SCOPE = "https://purl.imsglobal.org/spec/lti-nrps/scope/contextmembership.readonly"
WAIT_SECONDS = 20


class PlatformSession(requests.Session):
    """The library sets no time-out, and would take a redirected POST for an accepted one."""

    def __init__(self) -> None:
        super().__init__()
        self.headers["User-Agent"] = "pgmlab"
        self.next_page: str | None = None

    def request(self, method: Any, url: Any, *arguments: Any, **options: Any) -> requests.Response:
        options |= {"timeout": WAIT_SECONDS, "allow_redirects": method.upper() == "GET"}
        reply = super().request(method, url, *arguments, **options)
        if reply.is_redirect:
            raise requests.TooManyRedirects(f"{url} redirects elsewhere")
        self.next_page = reply.links.get("next", {}).get("url")
        return reply


def make_key(root: Path) -> None:
    """Unless there is one."""
    path = root / KEY_FILE
    if not path.exists() or not path.stat().st_size:
        path.touch(mode=0o600)
        key = JWK.generate(kty="RSA", size=2048)
        write_atomically(path, key.export_to_pem(private_key=True, password=None))


def key_set(root: Path) -> dict[str, Any]:
    return {"keys": [library.Registration.get_jwk(_keys(root)[1])]}


def for_library(root: Path, registration: Registration) -> library.Registration:
    private, public = _keys(root)
    return (
        library.Registration()
        .set_issuer(registration.issuer)
        .set_client_id(registration.client_id)
        .set_auth_login_url(registration.auth_url)
        .set_auth_token_url(registration.token_url)
        .set_key_set_url(registration.keyset_url)
        .set_tool_private_key(private)
        .set_tool_public_key(public)
    )


def canvas_settings(title: str, address: str) -> dict[str, Any]:
    """What Canvas reads to make a developer key."""
    picking = {"message_type": "LtiDeepLinkingRequest", "target_link_uri": address + PICK}
    opening = {"message_type": "LtiResourceLinkRequest", "windowTarget": "_blank"}
    placements = [
        {"placement": "assignment_selection", **picking},
        {"placement": "course_navigation", **opening},
    ]
    return {
        "title": title,
        "description": "Hand in notebooks, and read the feedback.",
        "oidc_initiation_url": address + LOGIN,
        "target_link_uri": address + LAUNCH,
        "public_jwk_url": address + KEYS,
        "scopes": [*GRADE_SCOPES, MEMBERS_SCOPE],
        "extensions": [
            {
                "platform": "canvas.instructure.com",
                "domain": urlsplit(address).netloc,
                "privacy_level": "public",
                "settings": {"text": title, "placements": placements},
            }
        ],
    }


def _keys(root: Path) -> tuple[str, str]:
    """The private and the public one, as PEM."""
    if not (root / KEY_FILE).exists():
        raise UserError("The site has no key for a learning platform. `pgmlab lti` makes one.")
    return _pair((root / KEY_FILE).read_bytes())


@lru_cache(maxsize=1)  # loading a private key is slow, and anyone can ask for a login
def _pair(private: bytes) -> tuple[str, str]:
    return private.decode(), JWK.from_pem(private).export_to_pem().decode()
