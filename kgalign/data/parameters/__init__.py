"""The tuned numbers of each method. They are part of the settings, and so are saved with every run."""
