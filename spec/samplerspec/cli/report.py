"""samplerspec report"""

from argparse import Namespace

from samplerspec.cli.outputs import check_outputs
from samplerspec.report.files import write_whole
from samplerspec.report.scoreboard import markdown
from samplerspec.report.stored import read_run


def run(options: Namespace) -> int:
    check_outputs(options.html, options.markdown, options.runs)
    runs = [read_run(path) for path in dict.fromkeys(options.runs)]
    if options.html:
        from samplerspec.report.page import runs_page

        write_whole(options.html, runs_page(runs))
    if options.markdown:
        write_whole(options.markdown, markdown(runs))
    elif not options.html:
        print(markdown(runs), end="")
    return 0
