"""Waits for an event loop to run. Until one does, nothing more is loaded and no thread starts."""

import sys

TYPE_CHECKING = False  # without loading `typing`
if TYPE_CHECKING:
    from asyncio import AbstractEventLoop


def hook(module: object) -> None:
    """Every loop tells asyncio when it starts and stops, and uvloop does too."""
    tell_asyncio = getattr(module, "_set_running_loop")

    def set_running_loop(loop: "AbstractEventLoop | None") -> None:
        tell_asyncio(loop)
        try:
            from .loops import loop_changed

            loop_changed(loop, sys._getframe(1))
        except Exception:
            pass  # the program must run even where it cannot be watched

    setattr(module, "_set_running_loop", set_running_loop)


class ImportObserver:
    """Finds no module. It only sees asyncio load its next part, once it has loaded `events`."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        events = sys.modules.get("asyncio.events")
        if events is not None and not getattr(events.__spec__, "_initializing", False):
            # A new list, since the import that is under way is reading the old one.
            sys.meta_path = [each for each in sys.meta_path if each is not self]
            hook(events)


if "asyncio" in sys.modules:  # as a .pth file may have seen to
    hook(sys.modules["asyncio.events"])
    hook(sys.modules["asyncio"])
else:
    sys.meta_path.insert(0, ImportObserver())
