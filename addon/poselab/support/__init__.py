"""What every other folder uses: files, JSON, plain data and long work."""
