"""Working out each student's mark from the gradebook and the rules. Nothing here writes anything."""
