"""What we ask of the machine: files, devices and its random generators."""
