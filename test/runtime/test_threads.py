import subprocess
import sys
import threading

import pytest

from fixseg_ros.runtime.threads import background, parallel_map

CAPPED = """
import threading, cv2, numpy as np
from fixseg_ros import Config, Frame, Segmenter
from fixseg_ros.runtime.warm_up import synthetic_frames

def labels(threads):
    segmenter = Segmenter(Config(threads=threads))
    return [segmenter.process(Frame(**each)).labels for each in synthetic_frames('motion')][-1]

alone = labels(1)
print(threading.active_count(), cv2.getNumThreads())
same = alone.any() and np.array_equal(alone, labels(2))
print(same, threading.active_count(), cv2.getNumThreads())
"""


def test_a_task_that_the_busy_worker_has_not_begun_is_done_once_by_the_caller():
    release, callers = threading.Event(), []
    busy = background(release.wait, 60)
    job = background(lambda: callers.append(threading.current_thread()) or 7)
    assert (job.result(), job.result()) == (7, 7)
    release.set()
    assert busy.result() and callers == [threading.current_thread()]


def test_results_keep_their_order_and_errors_reach_the_caller():
    assert parallel_map(lambda n: n * n, range(50)) == [n * n for n in range(50)]
    with pytest.raises(ZeroDivisionError):
        parallel_map(lambda n: 1 / n, range(50))


def test_the_threads_setting_caps_threads_and_changes_no_result():
    run = subprocess.run([sys.executable, '-c', CAPPED], capture_output=True, text=True, check=True)
    assert run.stdout.split() == ['1', '1', 'True', '2', '1']


def test_a_thread_may_go_on_after_the_main_one_has_ended():
    script = """
import threading
from fixseg_ros.runtime.threads import background
def late():
    threading.main_thread().join()
    print(background(abs, -3).result())
threading.Thread(target=late).start()
"""
    assert subprocess.check_output([sys.executable, '-c', script], text=True) == '3\n'
