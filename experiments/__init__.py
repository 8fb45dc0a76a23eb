"""The runs behind docs/results.md. They use the package as any user would."""
