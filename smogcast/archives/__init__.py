"""History on disk: readers of RIVM's and KNMI's files and of archived weather forecasts, and what fetches them.

It may import `feeds` and the folders below that.
"""
