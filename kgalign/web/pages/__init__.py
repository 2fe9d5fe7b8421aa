"""The workbench's pages, in a module for each of its parts."""
