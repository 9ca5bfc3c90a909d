"""The people who are assessed: the roster, their groups and their consent."""
