#!/usr/bin/env bash
# Runs a command beside a real two-node Slurm, in a network namespace that nothing else can reach. Needs root, and
# Debian's slurmctld, slurmd, slurm-client and iproute2.
# usage: with-slurm.sh COMMAND...
set -euo pipefail

if [ "${1:-}" != --inside ]; then exec unshare --net "$BASH" "$0" --inside "$@"; fi
shift

ip link set lo up
# With only 127.0.0.1, getaddrinfo finds IPv4 unconfigured, and the daemons cannot listen. A second address on lo
# also works where the kernel has no dummy interfaces.
ip address add 192.0.2.1/32 dev lo

folder=$(mktemp -d)
daemons=()
stop() {
  scancel --quiet --partition=batch,closed 2>/dev/null || true
  if [ ${#daemons[@]} -gt 0 ]; then kill "${daemons[@]}" 2>/dev/null || true; fi
  wait
  rm -rf "$folder"
}

# Settings of a surrounding job or site are not for this cluster.
unset "${!SLURM_@}" "${!SBATCH_@}" "${!SALLOC_@}"
export SLURM_CONF=$folder/slurm.conf RANKSCOPE_TEST_SLURM=$folder
host=$(hostname -s)
mkdir "$folder"/{state,n1,n2}
cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=16817
SlurmUser=root
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MaxArraySize=4
KillWait=2
ReturnToService=2
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/%n
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/%n.pid
SlurmctldLogFile=$folder/slurmctld.log
SlurmdLogFile=$folder/%n.log
NodeName=n1 NodeHostname=$host NodeAddr=127.0.0.1 Port=16818 CPUs=2
NodeName=n2 NodeHostname=$host NodeAddr=127.0.0.1 Port=16819 CPUs=2
PartitionName=batch Nodes=n1,n2 Default=YES State=UP
PartitionName=closed Nodes=n1,n2 State=DOWN
CONF
trap stop EXIT

slurmctld -D >"$folder/daemons.log" 2>&1 &
daemons+=($!)
for node in n1 n2; do
  slurmd -D -N $node >>"$folder/daemons.log" 2>&1 &
  daemons+=($!)
done

until [ "$(sinfo --noheader --partition=batch --states=idle --format=%D 2>/dev/null)" = 2 ]; do
  if [ $SECONDS -gt 90 ]; then
    echo "Slurm did not start:" >&2
    tail -n 30 "$folder/daemons.log" >&2
    exit 1
  fi
  sleep 0.5
done

"$@"
