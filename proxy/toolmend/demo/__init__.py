"""The 47-retry story, played through a real proxy by a scripted model."""
