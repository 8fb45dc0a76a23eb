"""What any layer needs of this machine: devices, threads, memory, processes, files and imports."""
