# An agent in redirect mode. The label is all that the Deployment needs.
apiVersion: v1
kind: Namespace
metadata:
  name: agents
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: belay
  namespace: agents
data:
  BELAY_MODE: observe
  BELAY_ALLOW_HOSTS: claims.internal.example, api.sendgrid.com
  BELAY_PASS_HOSTS: postgres.agents.svc.cluster.local:5432
  BELAY_ALLOW_RECIPIENTS: "*@insurer.example"
  BELAY_POLICY_FILE: /etc/belay/policy.yaml
---
# Mounted at /etc/belay. A change to the policy needs no restart.
apiVersion: v1
kind: ConfigMap
metadata:
  name: belay-files
  namespace: agents
data:
  policy.yaml: |
    presets: [pypi]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: claims-agent
  namespace: agents
spec:
  selector:
    matchLabels: {app: claims-agent}
  template:
    metadata:
      labels:
        app: claims-agent
        belay/inject: "true"
    spec:
      containers:
        - name: agent
          image: registry.example/claims-agent:1
