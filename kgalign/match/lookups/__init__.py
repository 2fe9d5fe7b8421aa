"""Looking records up: which of a run's entities is each of them?

A record is not stored. So it takes no partner from any entity, and no record bears on another's answer.
"""
