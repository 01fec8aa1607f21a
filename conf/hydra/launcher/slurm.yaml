# submitit on Slurm, one run a job. A job that is pre-empted or runs out of time is requeued, and continues.
defaults:
  - submitit_slurm

timeout_min: 60
max_num_timeout: 20
cpus_per_task: 4
mem_gb: 8
