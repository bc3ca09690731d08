# Python runs this at start-up, since looplab has put its directory on PYTHONPATH. Any version can
# read it. It leaves sys.path as it would have been, and runs the sitecustomize that it has hidden.
import os
import sys

if sys.version_info >= (3, 10) and "LOOPLAB_WATCH" in os.environ:
    try:
        __import__("_looplab.start")
    except Exception:
        pass  # the program must run even where it cannot be watched

sys.path[:] = [each for each in sys.path if each != os.path.dirname(__file__)]
del sys.modules["sitecustomize"]
__import__("sitecustomize")  # if there is none, Python expects this very error
