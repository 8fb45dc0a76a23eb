"""What `make results` and `make race` run. It is no part of the installed package."""
