"""A study as one archive that someone else can open and rerun."""
