"""The `aol` command, one module per subcommand."""
