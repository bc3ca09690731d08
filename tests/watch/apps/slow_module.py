import time

time.sleep(0.3)  # as a large package would take
