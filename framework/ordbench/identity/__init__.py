"""What a result depends on: values by their contents, code by its statements."""
