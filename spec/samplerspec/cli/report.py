"""samplerspec report"""

from argparse import Namespace

from samplerspec.report.files import write_whole
from samplerspec.report.formats import MARKDOWN, RUNS_PAGE
from samplerspec.report.outputs import check_outputs
from samplerspec.report.scoreboard import markdown
from samplerspec.report.stored import read_run
from samplerspec.run.signals import interruptible


def main(options: Namespace) -> int:
    """Merge stored runs. The status is 0 whatever their verdicts."""
    check_outputs({RUNS_PAGE: options.html, MARKDOWN: options.markdown}, options.runs)
    with interruptible():
        runs = [read_run(path) for path in dict.fromkeys(options.runs)]
        if options.html:
            from samplerspec.report.page import runs_page

            write_whole(options.html, runs_page(runs))
        if options.markdown:
            write_whole(options.markdown, markdown(runs))
        elif not options.html:
            print(markdown(runs), end="")
    return 0
