"""A name that pickles of release 0.1 hold. `solvers.format_1` turns it into `space.Features`."""


class Warp:
    pass
