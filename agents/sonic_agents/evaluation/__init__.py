"""Scoring an agent under the contest's protocol: trials, and the folder of their scores."""
