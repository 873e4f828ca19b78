"""Which answer each open marking page shows, so that no other page is given it."""

from dataclasses import dataclass
from datetime import timedelta

from nbgrader.api import Gradebook
from sqlalchemy import or_, select

from pgmlab.record.gradebook import transaction
from pgmlab.record.history import utc_now
from pgmlab.record.tables.marking import leases

LENGTH = timedelta(minutes=5)  # an open page renews it every minute


@dataclass(frozen=True)
class Lease:
    """Of one browser tab. `load` changes with each reload, so a late goodbye ends nothing."""

    gradebook: Gradebook
    marker: str
    tab: str
    load: str

    def others(self, assignment: str, question: str) -> dict[str, str]:
        """The students whose answers are open in other tabs, each with the marker's name."""
        query = select(leases).filter_by(assignment=assignment, question=question)
        query = query.where(leases.c.ends_at > utc_now(), ~leases.c.tab.startswith(f"{self.tab}/"))
        return {row.student: row.marker for row in self.gradebook.db.execute(query)}

    def take(self, assignment: str, question: str, student: str) -> None:
        """Call it in the transaction that read `others`."""
        over = or_(leases.c.tab.startswith(f"{self.tab}/"), leases.c.ends_at <= utc_now())
        answer = {"assignment": assignment, "question": question, "student": student}
        holder = {"tab": self._key, "marker": self.marker, "ends_at": utc_now() + LENGTH}
        with transaction(self.gradebook):
            self.gradebook.db.execute(leases.delete().where(over))
            self.gradebook.db.execute(leases.insert(), answer | holder)

    def renew(self) -> None:
        update = leases.update().filter_by(tab=self._key)
        with transaction(self.gradebook):
            self.gradebook.db.execute(update.values(ends_at=utc_now() + LENGTH))

    def end(self) -> None:
        with transaction(self.gradebook):
            self.gradebook.db.execute(leases.delete().filter_by(tab=self._key))

    @property
    def _key(self) -> str:
        return f"{self.tab}/{self.load}"
