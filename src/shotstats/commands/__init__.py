"""One function a command: the only place that combines the layers."""
