"""From settings to stored runs: plan, resume, compute, and say what happens."""
