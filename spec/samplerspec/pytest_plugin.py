"""The options that samplerspec adds to pytest. Nothing else is imported until one is used."""

import sys

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("samplerspec", "conformance of samplers").addoption
    add(
        "--sampler",
        action="append",
        default=[],
        dest="samplerspec_sources",
        metavar="SOURCE",
        help="collect the checks of adapters.py, package.module or a registered name",
    )
    add("--sampler-seed", type=int, default=0, metavar="N", help="the seed for --sampler")
    add("--sampler-profile", default="default", metavar="NAME", help="quick, default or deep")
    add("--sampler-expected-failures", metavar="FILE", help="TOML of expected failures")
    add(
        "--audit",
        action="append",
        default=[],
        dest="samplerspec_audit",
        metavar="PATH",
        help="audit these documents, one test for each",
    )
    add(
        "--audit-run",
        action="store_true",
        dest="samplerspec_audit_run",
        help="also run the audited documents' code",
    )


def pytest_configure(config: pytest.Config) -> None:
    if config.option.samplerspec_sources:
        config.pluginmanager.import_plugin("samplerspec.session.collect")
    if config.option.samplerspec_audit:
        from samplerspec.contract.sources import require_extra
        from samplerspec.errors import UsageError

        try:
            require_extra("audit", "--audit")
        except UsageError as error:
            raise pytest.UsageError(str(error)) from error
        config.pluginmanager.import_plugin("samplerspec.audit.collect")


def pytest_collection_finish(session: pytest.Session) -> None:
    """Tell each case that it will be run, so that every worker can defer to the first."""
    if cases := sys.modules.get("samplerspec.session.cases"):
        for item in session.items:
            parameters = getattr(getattr(item, "callspec", None), "params", {})
            case = parameters.get("check", getattr(item, "case", None))
            if isinstance(case, cases.Case):
                case.selected = True
