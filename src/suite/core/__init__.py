"""What both families of methods use: runs, sweeps, records, reports and devices."""
