"""What the evidence of attribute values is computed from: descriptions, fields and the similarity of two values."""
