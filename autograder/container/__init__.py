"""What the image starts. See docs/container.md."""
