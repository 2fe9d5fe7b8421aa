"""What kgalign keeps on disk: runs, exports and checkpoints, with their formats."""
