#!/bin/sh
# dpkg also runs this before an upgrade, which must leave the service enabled.
set -e
if [ "$1" = remove ] && [ -d /run/systemd/system ]; then
  systemctl disable --now ssetap.service
fi
