#!/bin/bash
# Needs gh
GH_TOKEN=stand-in GH_NO_UPDATE_NOTIFIER=1 GH_TELEMETRY=false gh issue list --repo team/app --json title | grep -q 'A leak'
