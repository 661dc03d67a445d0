"""What Sourcebook stands on: the store with its indexes, the models, and Git repositories."""
