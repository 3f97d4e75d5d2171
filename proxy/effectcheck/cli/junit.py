"""The gate's answer as JUnit XML, which CI systems show as tests."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from effectcheck.core.verdict import Status
from effectcheck.engine.gate_report import GateReport


def junit(report: GateReport) -> bytes:
    """A case for each obligation, and one for the gate, which may refuse for other reasons."""
    cases = [(each.name, each.status, each.summary, [each.summary]) for each in report.obligations]
    cases.append(("the gate", report.status, report.summary, report.lines()))
    statuses = [status for _, status, _, _ in cases]
    counts = {
        "tests": str(len(cases)),
        "failures": str(sum(status.is_failure for status in statuses)),
        "errors": str(statuses.count(Status.UNKNOWN)),  # not skipped, which CI would show as green
        "skipped": "0",
    }
    root = Element("testsuites", counts, name="effectcheck")
    suite = SubElement(root, "testsuite", counts, name=_text(report.run))
    for name, status, summary, lines in cases:
        case = SubElement(suite, "testcase", classname=_text(report.run), name=_text(name))
        if status is Status.VERIFIED:
            detail = SubElement(case, "system-out")
        else:
            kind = "failure" if status.is_failure else "error"
            detail = SubElement(case, kind, type=status.value, message=_text(summary))
        detail.text = "\n".join(map(_text, lines))
    indent(root)
    return bytes(tostring(root, "utf-8", xml_declaration=True)) + b"\n"


def _text(text: str) -> str:
    """XML cannot hold most control characters, not even as references."""
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)
