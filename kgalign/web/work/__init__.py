"""What the workbench keeps in the home: uploads that wait for a training, and work that outlasts a request."""
