"""What the web UI shows and does, for a project or for a deployment."""
