"""A dataset that stays open for many requests, and keeps up with what any program does to it meanwhile.

Opening one takes as long as a command does. After that, each answer reads only the entities that it is about.
"""
