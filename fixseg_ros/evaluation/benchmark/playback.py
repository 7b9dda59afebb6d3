"""The program that `fresh_process` measures: it segments scene folders, a frame at a time.

It imports no more than a user's program would, and prints a line of JSON after each frame.
"""

from __future__ import annotations

import json
import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from fixseg_ros.config import Config
from fixseg_ros.io.recording import FRAME_RATE
from fixseg_ros.io.scene import as_source
from fixseg_ros.io.scene_folder import read_scene
from fixseg_ros.segmenter import Segmenter

TAKE = 100  # frames between cuts to the next scene, so that objects and ids come and go


def main(
    scenes: list[str], source: str, config: dict[str, Any], use_surface: bool, frames: int
) -> None:
    """Print the number of objects and the peak memory after each frame."""
    segmenter = Segmenter(Config(**config))
    for index in range(frames):
        take, step = divmod(index, TAKE)
        if step == 0:
            scene = read_scene(scenes[take % len(scenes)])
            segmenter.set_surface(scene.surface if use_surface else None)
        frame = as_source(scene.shots[to_and_fro(step, len(scene.shots))].frame, source)
        result = segmenter.process(replace(frame, stamp=index / FRAME_RATE))
        print(json.dumps([len(result.objects), peak_bytes()]), flush=True)


def to_and_fro(step: int, length: int) -> int:
    """The shot to show, so that a short run goes on for ever without a jump."""
    last = length - 1
    return last - abs(step % (2 * last) - last) if last else 0


def peak_bytes() -> int:
    """The most that this process has had resident. Linux only.

    `getrusage` will not do: its peak starts from that of the process that started this one.
    """
    status = Path('/proc/self/status').read_bytes()
    return 1024 * int(re.findall(rb'^VmHWM:\s*(\d+) kB', status, re.MULTILINE)[0])


if __name__ == '__main__':
    main(**json.loads(sys.argv[1]))
