"""The boundary that lets one store serve many remote callers, each limited to its token's namespace."""
