"""Brings in the tasks of other trackers.

A module for each tracker turns its files into rows in our own terms. `links` mends what that
tracker allows and ours does not. `storing` checks the rows, stores them and writes the report.
"""
