"""Only the module that models of format 1 name as their loader."""
