"""Files of users and of other tools, read into the long table."""
