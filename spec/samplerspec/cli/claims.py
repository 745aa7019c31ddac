"""samplerspec claims"""

from argparse import Namespace
from dataclasses import asdict

from samplerspec.isolation.environment import prepare
from samplerspec.isolation.signals import interruptible
from samplerspec.report.claims import counts, show_claims
from samplerspec.report.files import plain, write_json, write_whole
from samplerspec.report.formats import CLAIMS_JSON, CLAIMS_PAGE
from samplerspec.report.outputs import check_outputs
from samplerspec.report.run import INTERRUPTED, Record, command, exit_status
from samplerspec.report.terminal import open_console, progress
from samplerspec.session.selection import select


def run(options: Namespace) -> int:
    check_outputs({CLAIMS_PAGE: options.html, CLAIMS_JSON: options.json})
    prepare()
    document = _review_all(options.select, options.seed, options.profile)
    try:
        if options.json:
            write_json(options.json, document)
        if options.html:
            from samplerspec.report.page import claims_page

            write_whole(options.html, claims_page(document))
    finally:
        show_claims(open_console(), document, options.verbose)
    return INTERRUPTED if document["interrupted"] else exit_status(counts(document))


def _review_all(expression: str | None, seed: int, profile: str) -> Record:
    # These import NumPy, which must come after `prepare`.
    from samplerspec.claims.catalogue import catalogue
    from samplerspec.claims.review import review
    from samplerspec.session.job import versions

    ids = select(expression, list(catalogue()))
    claims: list[Record] = []
    try:
        with progress(len(ids)) as show:
            for id in ids:
                show(len(claims), id)
                with interruptible():
                    claim = plain(asdict(review(id, seed, profile)))
                claim["result"]["replay"] = command(["claims"], id, seed, profile)
                claims.append(claim)
    except KeyboardInterrupt:
        pass
    about = {"schema": 1, "seed": seed, "profile": profile, "versions": versions()}
    return about | {"claims": claims, "interrupted": len(claims) < len(ids)}
