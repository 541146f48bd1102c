#!/bin/sh
# An upgrade restarts a tap that is running. A first install starts nothing.
set -e
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload
  systemctl try-restart ssetap.service
fi
