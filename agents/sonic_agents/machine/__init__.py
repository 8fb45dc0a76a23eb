"""What this machine has: devices, threads and memory."""
