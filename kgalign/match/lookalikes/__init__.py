"""The check for look-alikes: twins, namesakes and variants, which are each other's best candidate and yet two things.

The scorer weighs a pair against unrelated entities, so enough agreement outweighs any difference. This check weighs it
against related ones, for which agreement is no surprise.

An *aspect* is one element of a pair's comparison vector: a field, or one kind of difference between names. *Siblings*
are two things that differ in a defining aspect, such as a first name or a size. A *witness* is a value that only the
two entities of a pair have.
"""
