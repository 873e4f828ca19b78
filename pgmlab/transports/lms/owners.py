"""Whose each bundle of a download is. A name alone never joins two people."""

from collections import Counter, defaultdict

from nbgrader.api import Gradebook

from pgmlab.record.origins import Origin
from pgmlab.record.students import Person, Students, has_class_list
from pgmlab.record.submission_store import is_usable_id
from pgmlab.transports.lms.download import Download
from pgmlab.transports.lms.platform import Bundle, NoOwner
from pgmlab.transports.lms.roster import Listed
from pgmlab.words import name_key, words


class Owners:
    def __init__(self, gradebook: Gradebook, download: Download, origins: list[Origin]) -> None:
        self.platform = platform = download.platform
        self.students = Students(gradebook)
        self.has_class_list = has_class_list(gradebook)
        self.names = Counter(name_key(bundle.name) for bundle in download.bundles)
        self.collected = {origin.student for origin in origins}
        self.earlier: dict[str, list[Origin]] = defaultdict(list)
        for origin in origins:
            for key in platform.identity(platform.bundle_of(origin)) if platform else ():
                self.earlier[key].append(origin)
        self.by_name: list[str] = []
        self.stand_ins: list[str] = []

    def collected_as(self, bundle: Bundle) -> str | None:
        """The student under whom this sender's work was collected before."""
        if self.platform is None:
            return None
        found = [o for key in sorted(self.platform.identity(bundle)) for o in self.earlier[key]]
        if bundle.user_id:  # another user's work is never theirs, whatever else the two share
            users = {origin: self.platform.bundle_of(origin).user_id for origin in found}
            found = [origin for origin in found if users[origin] in ("", bundle.user_id)]
        return found[0].student if found else None

    def of(self, bundle: Bundle, rows: list[Listed]) -> str:
        """`rows` are the sheet's for it. A team's work stays under the member who has it."""
        if self.platform is None:
            return self._of_label(bundle)
        earlier = self.collected_as(bundle)
        named = sorted((r for r in rows if r.person.id), key=lambda listed: listed.number)
        if members := [self.students.enrol(listed.person)[0].id for listed in named]:
            return min(members, key=lambda member: (member != earlier, member in self.collected))
        stand_in = "-".join(
            [*words(bundle.name.encode()[:80].decode(errors="ignore")), bundle.number[:20]]
        )
        if bundle.user_id:
            return self._of_user(bundle.user_id, stand_in)
        if earlier or bundle.is_anonymous or any(not listed.person.name for listed in rows):
            return earlier or stand_in
        found = self.students.named(bundle.name)
        is_unique = len(found) == 1 and self.names[name_key(bundle.name)] == 1
        if is_unique and found[0].id not in self.collected:
            self.by_name.append(found[0].id)
            return found[0].id
        self.stand_ins.append(stand_in)
        return stand_in

    def _of_user(self, user_id: str, stand_in: str) -> str:
        if known := [s.id for s in self.students.all if s.lms_user_id == user_id]:
            return known[0]
        if self.has_class_list:
            raise NoOwner(f"no student is Canvas user {user_id}. Give a new --sheet")
        self.stand_ins.append(stand_in)
        return self.students.enrol(Person(stand_in, lms_user_id=user_id))[0].id

    def _of_label(self, bundle: Bundle) -> str:
        found = self.students.called(bundle.name)
        if not self.has_class_list:  # the labels are then the ids, and alike is not enough
            found = [s for s in found if s.id.casefold() == bundle.name.casefold()]
        if len(found) > 1:
            raise NoOwner(f"it may be from {' or '.join(s.id for s in found)}. Name it by the id")
        if found:
            return found[0].id
        has_work = any(name.lower().endswith((".ipynb", ".zip")) for name, _ in bundle.files)
        if self.has_class_list or not has_work or not is_usable_id(bundle.name):
            raise NoOwner("it matches no student. Name it by an id of `pgmlab roster`")
        return bundle.name
