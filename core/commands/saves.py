"""boxscan saves"""

from argparse import Namespace
from datetime import datetime
from itertools import groupby

from ..session.store import find_home, list_files
from ..session.summary import summarize_file
from .console import print_json, say


def run(options: Namespace) -> None:
    """Every browser's saves. The browser that saved last comes first, as does each one's newest save."""
    files = list_files()
    browsers = {folder: n for n, folder in enumerate(dict.fromkeys(path.parent for path in files), 1)}
    saves = [
        {
            "file": str(path),
            **summarize_file(path, stamp)._asdict(),
            "changed": datetime.fromtimestamp(stamp.changed // 10**9).astimezone().isoformat(),
            "bytes": stamp.size,
            "browser": browsers[path.parent],
        }
        for path, stamp in sorted(files.items(), key=lambda pair: browsers[pair[0].parent])
    ]
    if options.json:
        print_json(saves)
        return
    for browser, own in groupby(saves, lambda save: save["browser"]):
        say(f"Browser {browser}")
        for save in own:
            changed = str(save["changed"])[:16].replace("T", " ")
            say(f"  {changed}  {save['title']} ({save['contents']})", f"    {save['file']}")
    say("Go on with one by: boxscan open FILE" if saves else f"Nothing is saved in {find_home()}.")
