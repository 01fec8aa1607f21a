"""What `fusion` learns without labels."""
