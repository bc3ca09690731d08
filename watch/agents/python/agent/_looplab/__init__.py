"""looplab's agent for Python. It only observes: it sends raw stacks and times to looplab, as the
records of watch/records.h. docs/python.md has the method."""
