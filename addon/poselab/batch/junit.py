"""A report as JUnit XML: a suite for each rig, and a case for each clip."""

import re
from xml.etree import ElementTree

from poselab.batch import report
from poselab.support.plain import Reply

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_COUNTED = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def junit_of(result: Reply) -> bytes:
    root = ElementTree.Element("testsuites", name="poselab")
    for entry in result["rigs"]:
        rig = entry["rig"]["rig"]
        suite = ElementTree.SubElement(root, "testsuite", name=rig)
        for name, clip in entry["clips"].items():
            case = ElementTree.SubElement(suite, "testcase", classname=rig, name=name)
            if not report.passes(clip):
                failure = ElementTree.SubElement(
                    case, "failure", type="findings", message=report.verdict(clip)
                )
                failure.text = "\n".join(line.strip() for line in report.lines_of(clip))
            if clip["skipped"]:
                ElementTree.SubElement(case, "system-out").text = "\n".join(report.skips_of(clip["skipped"]))
    for kind, rows in (("error", result["errors"]), ("skipped", result["skipped"])):
        for row in rows:
            suite = ElementTree.SubElement(root, "testsuite", name=row["rig"])
            case = ElementTree.SubElement(suite, "testcase", classname=row["rig"], name="(file)")
            ElementTree.SubElement(case, kind, message=row["message"]).text = row["message"]
    for group in (root, *root):
        group.attrib |= {name: str(len(list(group.iter(tag)))) for name, tag in _COUNTED.items()}
    ElementTree.indent(root)
    text = _NOT_XML.sub("\ufffd", ElementTree.tostring(root, "unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'.encode()
