"""One submission, from bytes to a result: intake, repair, execute. Students get all of it, for `ml-lab check`."""
