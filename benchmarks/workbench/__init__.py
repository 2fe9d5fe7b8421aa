"""How quickly the workbench answers, beside the command `explain`."""
