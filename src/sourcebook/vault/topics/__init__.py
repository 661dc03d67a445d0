"""What the documents say: their quotable sentences, key phrases, and the claims on which they disagree."""
