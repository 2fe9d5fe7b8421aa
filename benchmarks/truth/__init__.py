"""How true the confidences of proposed facts are, on graphs whose every true fact is known."""
