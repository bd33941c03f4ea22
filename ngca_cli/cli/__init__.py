"""The command line: flags in, reports and an exit status out. No numerics are imported until a command runs."""
