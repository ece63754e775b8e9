#!/bin/sh
# Docker has no restart delay, and Discord resets the token of a bot that connects 1,000 times in a day.
# So this keeps a container's starts two minutes apart.
set -eu
stamp="$HOME/.last-start"
while [ -e "$stamp" ] && [ -n "$(find "$stamp" -mmin -2)" ]; do
    sleep 5
done
touch "$stamp"
exec lore run
