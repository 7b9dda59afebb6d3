"""Count the seeds on which each behaviour holds."""

from __future__ import annotations

import argparse

from fixseg_ros.evaluation.behaviours.one_camera import CHECKS
from fixseg_ros.evaluation.behaviours.story import EVENTS, tell
from fixseg_ros.frame import SOURCES


def main() -> None:
    """Print a Markdown row for each behaviour, with the seeds that fail."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--first-seed', type=int, default=900)
    parser.add_argument('--seeds', type=int, default=10)
    parser.add_argument('--only', choices=('camera', 'ids'), help='(default: both)')
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)

    def report(name: str, outcomes: list[bool]) -> None:
        failed = ' '.join(str(seed) for seed, ok in zip(seeds, outcomes, strict=True) if not ok)
        print(f'| {name} | {sum(outcomes)} of {len(seeds)} | {failed} |', flush=True)

    print('| behaviour | holds on | fails on seeds |\n|---|---|---|')
    for name, check in CHECKS.items() if options.only != 'ids' else ():
        report(name, [check(seed) for seed in seeds])
    for source in SOURCES if options.only != 'camera' else ():
        stories = [tell(seed, source) for seed in seeds]
        for event in EVENTS:
            report(f'{source}: {event}', [story[event] for story in stories])


if __name__ == '__main__':
    main()
