#!/bin/sh
# Ten workers, with MIPTUNE_NATS exported: sbatch --array=1-10 solverd.sbatch
# A study is tied to one model of CPU, so add a --constraint on a mixed partition.
#SBATCH --job-name=solverd
#SBATCH --cpus-per-task=8
#SBATCH --hint=nomultithread
#SBATCH --mem-per-cpu=4G
#SBATCH --time=04:00:00

keys="$HOME/.config/miptune"

# --for ends five minutes before --time, so that Slurm never has to stop a solve.
exec solverd --workers "$SLURM_CPUS_PER_TASK" --memory "$SLURM_MEM_PER_CPU" --for 3h55m --idle-exit 10m \
	--store "${TMPDIR:-/tmp}/miptune-$SLURM_JOB_ID" \
	--nats-ca "$keys/ca.pem" --nats-cert "$keys/solverd.pem" --nats-key "$keys/solverd.key"
