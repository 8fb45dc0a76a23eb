"""What programs that were written against earlier releases need. Nothing else here uses it."""
