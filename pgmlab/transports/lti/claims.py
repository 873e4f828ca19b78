"""Read who someone is from a launch, or from the platform's list of members."""

from collections.abc import Iterable, Mapping
from typing import Any

from pgmlab.record.accounts import Role
from pgmlab.record.lti_registration import Registration, Services
from pgmlab.record.lti_users import PlatformUser

LTI = "https://purl.imsglobal.org/spec/lti/claim"
GRADES = "https://purl.imsglobal.org/spec/lti-ags/claim/endpoint"
MEMBERS = "https://purl.imsglobal.org/spec/lti-nrps/claim/namesroleservice"
PICKING = "https://purl.imsglobal.org/spec/lti-dl/claim/deep_linking_settings"
MEMBERSHIP = "http://purl.imsglobal.org/vocab/lis/v2/membership"
CUSTOM = "custom:"
# Where each claim that can be trusted stands in a launch, and in the list of members.
TRUSTABLE = {
    "email": (("email",), "email"),
    "sourcedid": ((f"{LTI}/lis", "person_sourcedid"), "lis_person_sourcedid"),
    "username": ((f"{LTI}/ext", "user_username"), "ext_user_username"),
    "sub": (("sub",), "user_id"),
}

Claims = Mapping[str, Any]


def text_at(claims: Claims, *path: str) -> str:
    """Or "", if it is absent. Moodle sends some ids as numbers."""
    value: Any = claims
    for key in path:
        value = value.get(key) if isinstance(value, Mapping) else None
    return str(value).strip() if isinstance(value, str | int) else ""


def role_in_course(roles: Iterable[str]) -> Role | None:
    """A role in the institution, such as teaching some other course, counts for nothing."""
    own = {role.lower().removeprefix(MEMBERSHIP).lstrip("#/") for role in roles}
    if any(role.startswith(("instructor#teachingassistant", "teachingassistant")) for role in own):
        return Role.MARKER  # Canvas calls them Instructor as well
    if "instructor#grader" in own:
        return Role.MARKER
    if "instructor" in own:
        return Role.INSTRUCTOR
    return Role.STUDENT if "learner" in own else None


def user_of_launch(registration: Registration, claims: Claims) -> PlatformUser | None:
    """None if they neither study nor teach in the course."""
    if registration.claim.startswith(CUSTOM):
        value = text_at(claims, f"{LTI}/custom", registration.claim.removeprefix(CUSTOM))
    else:
        value = text_at(claims, *TRUSTABLE[registration.claim][0])
    return _user(registration, text_at(claims, "sub"), claims[f"{LTI}/roles"], value, claims)


def user_of_member(registration: Registration, member: Claims) -> PlatformUser | None:
    if member.get("status", "Active") != "Active":
        return None
    is_listed = registration.claim in TRUSTABLE
    value = text_at(member, TRUSTABLE[registration.claim][1]) if is_listed else ""
    return _user(registration, text_at(member, "user_id"), member.get("roles", []), value, member)


def services_of_launch(claims: Claims) -> Services:
    return Services(
        text_at(claims, MEMBERS, "context_memberships_url"),
        text_at(claims, GRADES, "lineitems"),
        sorted((claims.get(GRADES) or {}).get("scope", [])),
    )


def _user(
    registration: Registration, sub: str, roles: Iterable[str], value: str, details: Claims
) -> PlatformUser | None:
    if not (sub and (role := role_in_course(roles))):
        return None
    value = "" if value.startswith("$") else value  # a variable that the platform did not fill in
    first, last = text_at(details, "given_name"), text_at(details, "family_name")
    last = last if first or last else text_at(details, "name")
    return PlatformUser(
        registration.issuer, sub, role, value, first, last, text_at(details, "email")
    )
