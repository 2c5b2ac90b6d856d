"""What leaves the database for people to read: the HTML report, and exported views."""
