"""Stands in for rviz2 and static_transform_publisher: notes its arguments, and waits."""

import json
import signal
import sys
from pathlib import Path

signal.signal(signal.SIGINT, lambda *_: sys.exit(0))
draft = Path(f'{sys.argv[0]}.draft')
draft.write_text(json.dumps(sys.argv[1:]))
draft.rename(draft.with_suffix('.json'))
signal.pause()
