"""Run an agent on the harness that the user has. This manages processes and files, and holds no intelligence."""
