"""The platform's services: its list of members (NRPS), and its gradebook (AGS)."""

import contextlib
import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import requests
from pylti1p3.assignments_grades import AssignmentsGradesService
from pylti1p3.exception import LtiException, LtiServiceException
from pylti1p3.grade import Grade
from pylti1p3.lineitem import LineItem
from pylti1p3.names_roles import NamesRolesProvisioningService
from pylti1p3.service_connector import ServiceConnector

from pgmlab.errors import UserError
from pgmlab.record.lti_marks import Unsent
from pgmlab.record.lti_registration import Registration, Services
from pgmlab.record.lti_users import PlatformUser
from pgmlab.transports.lti.claims import text_at, user_of_member
from pgmlab.transports.lti.tool import GRADE_SCOPES, PlatformSession, for_library

TRIES = 4  # of one request
LONGEST_PAUSE = 30  # seconds. If the platform asks for more, the next sending goes on.
MOST_PAGES = 1000
OUTAGES = (401, 429, 502, 503, 504)  # Moodle's 500 can be about one student
TAG = "pgmlab:"
NOT_TOLD = (
    "The platform has not told the site where its {} is. Open the site from the platform's course "
    "once. If you have, ask its administrator to turn on that service."
)


class PlatformError(UserError):
    """Nothing more can be done with the platform just now."""


class Refused(PlatformError):
    """It refused this one request."""


class Connector(ServiceConnector):
    """Adds what the library leaves out: new tokens, rate limits, and `rel=next` without quotes."""

    def __init__(self, root: Path, registration: Registration) -> None:
        self.session = PlatformSession()
        super().__init__(for_library(root, registration), self.session)
        self.tokens: dict[str, str] = {}
        self.pages = 0

    def _get_cached_access_token(self, scope_key: str) -> str | None:
        return self.tokens.get(scope_key)

    def _cache_access_token(self, scope_key: str, access_token: str, expires_in: float) -> None:
        self.tokens[scope_key] = access_token  # until it is refused

    def make_service_request(self, scopes: Sequence[str], url: str, **options: Any) -> Any:
        for tries in range(1, TRIES + 1):
            try:
                reply = super().make_service_request(scopes, url, **options)
                break
            except LtiServiceException as error:
                pause = _pause_after(error.response, tries)
                if tries == TRIES or pause is None or pause > LONGEST_PAUSE:
                    raise
                if error.response.status_code == 401:
                    self.tokens.clear()
                time.sleep(pause)
        self.pages = self.pages + 1 if self.session.next_page else 0
        if self.pages > MOST_PAGES:
            raise PlatformError(f"The platform's list goes on for more than {MOST_PAGES} pages.")
        return {**reply, "next_page_url": self.session.next_page}


class Platform:
    def __init__(self, root: Path, registration: Registration, services: Services) -> None:
        self.registration, self.services = registration, services
        self.connector = Connector(root, registration)
        scopes: Any = [scope for scope in services.scopes if scope in GRADE_SCOPES]
        self.grades = AssignmentsGradesService(
            self.connector, {"lineitems": services.columns_url, "scope": scopes}
        )

    def members(self) -> list[PlatformUser]:
        if not (url := self.services.members_url):
            raise PlatformError(NOT_TOLD.format("class list"))
        service = NamesRolesProvisioningService(self.connector, {"context_memberships_url": url})
        with self._asking():
            users = [user_of_member(self.registration, member) for member in service.get_members()]
        return list({user.sub: user for user in users if user}.values())

    def column(self, name: str, max_score: float, known: dict[str, str]) -> tuple[str, float]:
        """The address and the maximum of the assignment's column, which is made if need be."""
        if not self.services.columns_url:
            raise PlatformError(NOT_TOLD.format("gradebook"))
        with self._asking():
            found: list[Any] = [
                item for item in self.grades.get_lineitems() if _assignment_of(item, known) == name
            ]
            # One that students click on comes before one that was made for want of it.
            found = [item for item in found if item.get("resourceLinkId")] or found
            if len(found) > 1:
                labels = ", ".join(text_at(item, "label") for item in found)
                raise PlatformError(f"It has several columns on the platform ({labels}). Keep one.")
            if not (found or self.grades.can_create_lineitem()):
                raise PlatformError("It has no column on the platform. Add it to the course there.")
            wanted = line_item(name, max_score)
            item = LineItem(found[0]) if found else self.grades.create_lineitem(wanted)
            url, maximum = str(item.get_id()), float(item.get_score_maximum() or 0)
        if not maximum > 0:
            raise PlatformError("Its column on the platform is worth no points. Give it a maximum.")
        return url, maximum

    def results(self, url: str) -> dict[str, float]:
        """The points that the column holds now, by `sub`, if the site may read them."""
        if not self.grades.can_read_grades():
            return {}
        with self._asking():
            return {
                text_at(result, "userId"): float(result["resultScore"])
                for result in self.grades.get_grades(LineItem({"id": url}))
                if result.get("resultScore") is not None
            }

    def put(self, url: str, maximum: float, mark: Unsent, points: float | None) -> None:
        """With no points, the cell is emptied."""
        grade = Grade().set_user_id(str(mark.sub)).set_grading_progress("FullyGraded")
        grade.set_timestamp(datetime.now(UTC).isoformat(timespec="milliseconds"))
        grade.set_activity_progress("Initialized" if points is None else "Completed")
        extra: dict[str, Any] = {}
        if points is not None:
            grade.set_score_given(points).set_score_maximum(maximum)
        if mark.handed_in_at:  # or Canvas takes the return for the hand-in, and calls it late
            extra["submission"] = {"submittedAt": mark.handed_in_at.replace(tzinfo=UTC).isoformat()}
        if mark.last_share is not None:  # or Canvas counts a correction as another attempt
            extra["https://canvas.instructure.com/lti/submission"] = {"new_submission": False}
        with self._asking():
            self.grades.put_grade(grade.set_extra_claims(extra), LineItem({"id": url}))

    @contextlib.contextmanager
    def _asking(self) -> Iterator[None]:
        try:
            yield
        except LtiServiceException as error:
            reply = error.response
            is_json = "json" in reply.headers.get("Content-Type", "")
            said = " ".join(f"{reply.reason} {reply.text[:200] if is_json else ''}".split())
            if reply.url == self.registration.token_url:
                raise PlatformError(
                    f"The platform gave no access token ({reply.status_code} {said}). If this "
                    "lasts, check the client id, and that it can reach the site's public keyset."
                ) from error
            kind = PlatformError if reply.status_code in OUTAGES or _is_limit(reply) else Refused
            raise kind(f"The platform answered {reply.status_code} {said}.") from error
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise PlatformError("The platform's reply could not be read.") from error
        except requests.RequestException as error:
            why = type(error).__name__
            raise PlatformError(f"The platform could not be reached ({why}).") from error
        except LtiException as error:
            raise PlatformError(f"The platform does not allow this: {error}.") from error


def line_item(name: str, max_score: float) -> LineItem:
    item = LineItem().set_label(name).set_score_maximum(float(max_score))
    return item.set_tag(TAG + name).set_resource_id(TAG + name)


def _assignment_of(item: Any, known: dict[str, str]) -> str | None:
    """What a launch said comes first: a link can be pointed elsewhere, and keep its tag."""
    tags = [text_at(item, key) for key in ("tag", "resourceId")]
    tagged = next((tag.removeprefix(TAG) for tag in tags if tag.startswith(TAG)), None)
    return known.get(item["id"], tagged)


def _is_limit(reply: requests.Response) -> bool:
    is_canvas_limit = reply.status_code == 403 and "Rate Limit Exceeded" in reply.text
    return reply.status_code == 429 or is_canvas_limit


def _pause_after(reply: requests.Response, tries: int) -> float | None:
    """In seconds, or None if asking again will not help."""
    if _is_limit(reply):
        asked = reply.headers.get("Retry-After", "")
        return int(asked) if asked.isdecimal() else 2**tries
    return 0 if reply.status_code == 401 else None
