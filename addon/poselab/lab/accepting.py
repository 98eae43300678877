"""Accepting findings, so that they stay quiet."""

import copy

from poselab.findings import stored_findings
from poselab.lab.checking import CheckingTools
from poselab.support import work
from poselab.support.plain import Reply, unknown


class AcceptingTools(CheckingTools):
    def accept_finding(self, clip: str | None, finding: str | Reply, note: str = "") -> Reply:
        """Leave a finding, or the one with this id, out of `findings`. It is kept in the rig's set-up."""
        name, found = self._finding(clip, finding)
        entry = stored_findings.stored(name, found) | ({"note": str(note)} if note else {})
        return self._keep_accepted([*self._accepted_besides(name, found), entry])

    def reopen_finding(self, clip: str | None, finding: str | Reply) -> Reply:
        """Report an accepted finding again."""
        return self._keep_accepted(self._accepted_besides(*self._finding(clip, finding)))

    @work.tool
    async def accepted_findings(self, clip: str | None = None) -> list[Reply]:
        """The findings of a clip, or of the present pose, that `findings` leaves out."""
        return copy.deepcopy(list((await self._checked(clip)).accepted))

    def _finding(self, clip: str | None, wanted: str | Reply) -> tuple[str | None, Reply]:
        if isinstance(wanted, dict) and {"rule", "subject", "from_s", "to_s"} <= wanted.keys():
            return None if clip is None else self._rig().clip_source(clip).name, wanted
        checked = work.finish(self._checked(clip))
        by_id = {finding["id"]: finding for finding in (*checked.findings, *checked.accepted)}
        if str(wanted) not in by_id:
            raise unknown("finding", wanted, list(by_id))
        return checked.name, by_id[str(wanted)]

    def _accepted_besides(self, clip: str | None, finding: Reply) -> list[Reply]:
        return [entry for entry in self._rig().accepted if not stored_findings.matches(entry, clip, finding)]

    def _keep_accepted(self, entries: list[Reply]) -> Reply:
        rig = self._rig()
        stored_findings.validated(entries, "The finding")
        rig.store_accepted(entries)
        return {"accepted": copy.deepcopy(entries)}
