"""What the text in a cell means, in a file or in a site's own table."""
