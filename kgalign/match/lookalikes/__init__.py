"""The check for look-alikes: twins, namesakes and variants, which are each other's best candidate and yet two things.

The scorer weighs a pair against unrelated entities, so enough agreement outweighs any difference. This check weighs it
against related ones, for which agreement is no surprise.
"""
