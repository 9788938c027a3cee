"""JupyterLab for the course. The folders here are Jupyter's configuration, for each audience."""
