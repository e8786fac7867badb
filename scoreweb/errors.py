"""The one exception that is meant for users' eyes."""


class InputError(Exception):
    """Something the user gave or asked for cannot be used. The message says why, and what to do.

    Commands print it and exit with status 2, pages show it, and a job fails with it as its reason.
    """
