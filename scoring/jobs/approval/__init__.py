"""What a committee needs before a version goes live: a test here, a comparison and a trial."""
