"""The `fixseg` command, one module a subcommand."""
