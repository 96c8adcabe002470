import os

# They fork a process for each mishap, and limit the size of its files.
collect_ignore = ["mishaps.py", "test_crashes.py"] if os.name == "nt" else []
