"""Where problems come from: the classic schmoo, size ranges and profile files."""
