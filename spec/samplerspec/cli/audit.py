"""samplerspec audit"""

from argparse import Namespace

from samplerspec.contract.sources import require_extra


def main(options: Namespace) -> int:
    """Audit the documents, if the packages for that are installed, and give the exit status."""
    require_extra("audit", "the audit")
    from samplerspec.audit.command import audit_command

    return audit_command(
        options.paths, run=options.run, claims=options.claims, json_path=options.json
    )
