"""Check, mend and picture the sample's faulty clip."""

from argparse import ArgumentParser, Namespace

from poselab.batch import report
from poselab.cli.command import Say
from poselab.lab import Lab
from poselab.loading.rig_list import SAMPLE


def add_arguments(parser: ArgumentParser) -> None:
    """There are none."""


def run(lab: Lab, _: Namespace, say: Say) -> int:
    lab.load_rig(SAMPLE)
    say("\n".join(report.text_of(report.check_rig(lab))))
    say(f"The sample: {lab.render()['path']}")
    say(f"Its faults: {lab.render_findings('faulty')['path']}")
    mended = lab.mend("faulty")
    say("\n".join(report.text_of(report.entry_of_mend(lab.describe(), mended))))
    say(f"Before and after: {lab.render_mend(mended)['path']}")
    return 0
