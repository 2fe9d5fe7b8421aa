"""What a links table says about whether each of its rows is true."""
