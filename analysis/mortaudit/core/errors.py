"""The errors that the package raises on purpose. The command line shows each as one sentence."""


class MortauditError(Exception):
    """Work that could not be done, such as a download that failed or a fit that was refused."""


class InputError(MortauditError, ValueError):
    """Bad input. The message names the file, the place in it and the remedy."""
