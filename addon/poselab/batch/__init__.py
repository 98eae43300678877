"""Many rigs at once: finding the files, working on each apart, baselines and reports."""
