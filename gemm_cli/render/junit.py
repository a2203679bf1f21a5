"""JUnit XML: a test suite for each problem, with a test case for each kernel."""

import re
from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from gemm_cli.render.names import problem_name
from gemm_cli.results.formats import Format
from gemm_cli.results.record import Record

_OUTCOMES = {"failed": "failure", "crashed": "error", "timeout": "error", "unsupported": "skipped"}
_PROPERTIES = ("provider", "auto", "math", "error", "time_us", "tflops", "speedup")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def _suite(records: list[Record]) -> str:
    name = problem_name(records[0])
    outcomes = Counter(_OUTCOMES.get(record.status) for record in records)
    suite = Element(
        "testsuite",
        name=name,
        tests=str(len(records)),
        failures=str(outcomes["failure"]),
        errors=str(outcomes["error"]),
        skipped=str(outcomes["skipped"]),
        timestamp=records[0].timestamp.removesuffix("Z"),
    )
    suite.extend(_case(name, record) for record in records)
    indent(suite)
    return _NOT_XML.sub("\ufffd", tostring(suite, encoding="unicode")) + "\n"


def _case(problem: str, record: Record) -> Element:
    seconds = (record.time_us or 0) / 1e6
    case = Element("testcase", classname=problem, name=record.kernel, time=f"{seconds:.9f}")
    properties = SubElement(case, "properties")
    for name in _PROPERTIES:
        if (value := getattr(record, name)) not in (None, ""):
            SubElement(properties, "property", name=name, value=str(value))
    if outcome := _OUTCOMES.get(record.status):
        message = record.detail.partition("\n")[0] or record.status
        SubElement(case, outcome, type=record.status, message=message).text = record.detail
    return case


JUNIT = Format(
    '<?xml version="1.0" encoding="UTF-8"?>\n<testsuites name="gemm">\n',
    _suite,
    tail="</testsuites>\n",
)
