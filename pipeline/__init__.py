"""Workspaces: their params, presets and DVC stages."""
