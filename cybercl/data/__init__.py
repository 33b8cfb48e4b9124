"""From files to stored datasets."""
